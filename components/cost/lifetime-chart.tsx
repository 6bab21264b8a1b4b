import type { ReactNode } from "react";
import { BarRow } from "@/components/charts/bar-row";
import { ChartFrame } from "@/components/charts/chart-frame";
import { Notice } from "@/components/ui/notice";
import { createDollarFormat } from "@/lib/base/words";
import { type LifetimeAdvice, POLICY_LABELS, type PolicyRow } from "@/lib/cost/cache-figures";
import type { Formula } from "@/lib/cost/figures";
import { buildLifetimeBars } from "@/lib/view/lifetime-bars";
import { NoBars } from "./plot";

interface LifetimeChartProps {
  policies: PolicyRow[];
  advice: LifetimeAdvice | null;
  formula?: Formula;
  /** Small print under the bars, such as which sessions the figures cover. */
  note?: ReactNode;
  className?: string;
}

const USD = "Input, USD";

/** The cost of the same input under each cache lifetime. It reads no context, so any screen can show it. */
export function LifetimeChart({ policies, advice, formula, note, className }: LifetimeChartProps): ReactNode {
  const { bars, gap } = buildLifetimeBars(policies);
  return (
    <ChartFrame
      title="Input cost by cache lifetime"
      description="The same requests at the same times, if every cache marker had one lifetime. Hatched bars are estimates."
      kind="estimate"
      formula={formula}
      csvName="input-cost-by-lifetime"
      className={className}
      table={{
        columns: ["Lifetime", "Basis", USD, "Pings"],
        formats: { [USD]: createDollarFormat(policies.map(({ inputUsd }) => inputUsd)) },
        rows: policies.map(({ policy, inputUsd, pings }) => [
          POLICY_LABELS[policy],
          policy === "as_logged" ? "from usage" : "estimate",
          inputUsd,
          pings ?? null,
        ]),
      }}
    >
      {gap ? (
        <NoBars>{gap}</NoBars>
      ) : (
        <ul aria-label="Input cost of each lifetime" className="flex flex-col gap-2">
          {bars.map(({ policy, label, isEstimate, price, note, share }) => (
            <BarRow
              key={policy}
              label={policy === advice?.policy ? <strong className="font-semibold">{label} (cheapest)</strong> : label}
              figures={
                <>
                  {note && `${note} · `}
                  <span className="text-ink">{price}</span>
                </>
              }
              share={share}
              color={policy === advice?.policy ? "text-series-1" : "text-series-3"}
              isEstimate={isEstimate}
            />
          ))}
        </ul>
      )}
      {advice && <Notice tone="accent">{advice.message}</Notice>}
      {note && <p className="text-muted text-xs">{note}</p>}
    </ChartFrame>
  );
}
