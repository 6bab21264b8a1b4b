import type { ReactNode } from "react";
import { BarRow } from "@/components/charts/bar-row";
import { ChartFrame } from "@/components/charts/chart-frame";
import { createDollarFormat } from "@/lib/base/words";
import type { CostFigures, RewriteRow } from "@/lib/cost/figures";
import { getRewriteBasis } from "@/lib/cost/figures";
import { CauseFigures, CauseLabel, TotalRow } from "./cause-rows";

const USD = "Waste, USD";

interface RowsProps {
  label: string;
  rows: RewriteRow[];
  total: number;
  formatUsd: (usd: number) => string;
}

/** Each bar's length is its share of the total. */
function Rows({ label, rows, total, formatUsd }: RowsProps): ReactNode {
  return (
    <ul aria-label={label} className="flex flex-col gap-2 empty:hidden">
      {rows.map((row) => (
        <BarRow
          key={row.reason}
          label={row.hasFinding ? <CauseLabel cause={row.reason} label={row.label} charge="rewrittenTokens" /> : row.label}
          figures={
            <>
              <CauseFigures {...row} estimated={false} formatUsd={formatUsd} />
              {row.estimated && " · partly estimated"}
            </>
          }
          share={row.tokens / total}
          color={row.hasFinding ? "text-series-2" : "text-series-3"}
          isEstimate={row.estimated}
        >
          {row.apiReasons.length > 0 && (
            <p className="wrap-anywhere mt-1 text-muted text-xs">
              The API's cache_miss_reason: <code className="text-ink">{row.apiReasons.join(", ")}</code>
            </p>
          )}
          {row.advice.map((sentences) => (
            <p key={sentences} className="mt-1 text-muted text-xs">
              {sentences}
            </p>
          ))}
        </BarRow>
      ))}
    </ul>
  );
}

export function RewritesChart({ cost }: { cost: CostFigures }): ReactNode {
  const { rewrites, rewrittenTokens, rewriteUsd, formulas } = cost;
  const causes = rewrites.filter(({ hasFinding }) => hasFinding);
  const remainder = rewrites.filter(({ hasFinding }) => !hasFinding);
  const formatUsd = createDollarFormat(rewrites.map(({ usd }) => usd));
  return (
    <ChartFrame
      title="Cache rewrites by cause"
      description="Prompt tokens that were already cached, but were written to the cache and paid for again."
      kind={getRewriteBasis(cost)}
      formula={formulas.rewrites}
      csvName="cache-rewrites"
      table={{
        columns: ["Cause", "Has a finding", "Turns", "Tokens", USD, "The API's cache_miss_reason"],
        formats: { [USD]: formatUsd },
        rows: [...causes, ...remainder].map(({ label, hasFinding, turns, tokens, usd, apiReasons }) => [
          label,
          hasFinding ? "yes" : "no",
          turns,
          tokens,
          usd,
          apiReasons.join(", ") || null,
        ]),
      }}
    >
      <Rows label="Charged to findings" rows={causes} total={rewrittenTokens} formatUsd={formatUsd} />
      {causes.length > 0 && remainder.length > 0 && <p className="font-medium text-muted text-xs">The rest has no finding:</p>}
      <Rows label="With no finding" rows={remainder} total={rewrittenTokens} formatUsd={formatUsd} />
      <TotalRow>
        <CauseFigures tokens={rewrittenTokens} usd={rewriteUsd} estimated={false} formatUsd={formatUsd} />
      </TotalRow>
    </ChartFrame>
  );
}
