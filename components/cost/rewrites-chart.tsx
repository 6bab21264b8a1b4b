import type { ReactNode } from "react";
import { ChartFrame } from "@/components/charts/chart-frame";
import { formatCount, formatDollars } from "@/lib/base/words";
import type { CostFigures } from "@/lib/cost/figures";
import { NoBars } from "./plot";

export function RewritesChart({ cost: { rewrites, formulas } }: { cost: CostFigures }): ReactNode {
  const most = Math.max(1, ...rewrites.map((row) => row.tokens));
  return (
    <ChartFrame
      title="Cache rewrites by cause"
      description="Prompt tokens that were already cached, but were written to the cache and paid for again."
      kind="measured"
      formula={formulas.rewrites}
      csvName="cache-rewrites"
      table={{
        columns: ["Cause", "Turns", "Tokens", "Waste, USD", "The API's cache_miss_reason"],
        formats: { "Waste, USD": formatDollars },
        rows: rewrites.map(({ label, turns, tokens, usd, apiReasons }) => [
          label,
          turns,
          tokens,
          usd,
          apiReasons.join(", ") || null,
        ]),
      }}
    >
      {rewrites.length === 0 && <NoBars>No cached tokens were written again.</NoBars>}
      {rewrites.map(({ reason, label, advice, apiReasons, turns, tokens, usd }) => (
        <div key={reason}>
          <p className="flex flex-wrap justify-between gap-x-3">
            {label}
            <span className="text-muted tabular-nums">
              <span className="text-ink">{formatCount(tokens, "token")}</span> · {usd === null ? "unpriced" : formatDollars(usd)}{" "}
              · {formatCount(turns, "turn")}
            </span>
          </p>
          <div className="mt-0.5 h-2.5 min-w-0.5 rounded-xs bg-series-2" style={{ width: `${(100 * tokens) / most}%` }} />
          {apiReasons.length > 0 && (
            <p className="wrap-anywhere mt-1 text-muted text-xs">
              The API's cache_miss_reason: <code className="text-ink">{apiReasons.join(", ")}</code>
            </p>
          )}
          {advice.map((sentences) => (
            <p key={sentences} className="mt-1 text-muted text-xs">
              {sentences}
            </p>
          ))}
        </div>
      ))}
    </ChartFrame>
  );
}
