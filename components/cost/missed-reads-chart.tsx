import type { ReactNode } from "react";
import { BarRow } from "@/components/charts/bar-row";
import { ChartFrame } from "@/components/charts/chart-frame";
import { createDollarFormat } from "@/lib/base/words";
import type { CostFigures } from "@/lib/cost/figures";
import { CauseFigures, CauseLabel, TotalRow } from "./cause-rows";

const USD = "Saving, USD (est.)";

export function MissedReadsChart({ cost: { cache, missedTokens, missedUsd, formulas } }: { cost: CostFigures }): ReactNode {
  const formatUsd = createDollarFormat(cache.missed.map(({ usd }) => usd));
  return (
    <ChartFrame
      title="Missed cache reads by cause"
      description="Prompt tokens that had just been sent, and that would have been read from the cache but for a fault."
      kind="estimate"
      formula={formulas.missed}
      csvName="missed-cache-reads"
      table={{
        columns: ["Cause", "Turns", "Tokens (est.)", USD],
        formats: { [USD]: formatUsd },
        rows: cache.missed.map(({ label, turns, tokens, usd }) => [label, turns, tokens, usd]),
      }}
    >
      <ul aria-label="Causes" className="flex flex-col gap-2">
        {cache.missed.map((row) => (
          <BarRow
            key={row.cause}
            label={<CauseLabel cause={row.cause} label={row.label} charge="missedTokens" />}
            figures={<CauseFigures {...row} estimated formatUsd={formatUsd} />}
            share={row.tokens / missedTokens}
            color="text-series-2"
            isEstimate
          />
        ))}
      </ul>
      <TotalRow>
        <CauseFigures tokens={missedTokens} usd={missedUsd} estimated formatUsd={formatUsd} />
      </TotalRow>
    </ChartFrame>
  );
}
