import type { ReactNode } from "react";
import { BarRow } from "@/components/charts/bar-row";
import { ChartFrame } from "@/components/charts/chart-frame";
import { formatCount } from "@/lib/base/words";
import type { CostFigures, Formula } from "@/lib/cost/figures";
import { describeCacheReads } from "@/lib/view/cache/log-text";

const FORMULA: Formula = {
  expression: "usage.cache_read_input_tokens, usage.cache_creation_input_tokens and usage.input_tokens, summed over all requests",
  inputs: [],
  caveats: ["The written tokens include those that were written again."],
};

/** Where the input tokens went, how well our model of the cache predicted that, and what the API said about misses. */
export function InputChart({ cost: { cache } }: { cost: CostFigures }): ReactNode {
  const { tokens, reads, apiReasons } = cache;
  const total = Math.max(1, tokens.read + tokens.written + tokens.uncached);
  const rows = [
    { label: "Read from the cache", count: tokens.read, color: "text-series-1/35" },
    { label: "Written to the cache", count: tokens.written, color: "text-series-1" },
    { label: "Never cached", count: tokens.uncached, color: "text-series-3" },
  ];
  const agreement = describeCacheReads(reads);
  return (
    <ChartFrame
      title="Input and the cache"
      description="Every input token is read from the cache, written to it, or paid for in full and never cached."
      kind="billed"
      formula={FORMULA}
      csvName="input-and-cache"
      table={{ columns: ["Input", "Tokens"], rows: rows.map(({ label, count }) => [label, count]) }}
    >
      <ul aria-label="Input tokens" className="flex flex-col gap-2">
        {rows.map(({ label, count, color }) => (
          <BarRow
            key={label}
            label={label}
            figures={
              <>
                {Math.round((100 * count) / total)}% · <span className="text-ink">{formatCount(count, "token")}</span>
              </>
            }
            share={count / total}
            color={color}
            isEstimate={false}
          />
        ))}
      </ul>
      {agreement.length > 0 && <p className="text-muted text-xs">{agreement.join(" ")}</p>}
      {[...apiReasons.entries()].map(([index, { reason, requests }]) => (
        <p key={index} className="wrap-anywhere text-muted text-xs">
          The API's cache_miss_reason was <code className="text-ink">{reason}</code> on {formatCount(requests, "request")}.
        </p>
      ))}
    </ChartFrame>
  );
}
