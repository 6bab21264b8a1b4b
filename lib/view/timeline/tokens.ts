import { sumOf } from "@/lib/base/maps";
import type { RequestColumn, SessionView } from "@/lib/protocol/session-view";
import type { Column } from "./columns";

/** `marked` is stacked on `plain`: the output of a turn that lost thinking, or the cache that was written again. */
export interface TokenBar {
  plain: number;
  marked: number;
}

type Measure = "output" | "cache";

function barOf(request: RequestColumn | undefined, measure: Measure): TokenBar | [] {
  if (request?.outputTokens === undefined) return [];
  if (measure === "cache") return { plain: request.cacheReadTokens ?? 0, marked: request.rewrittenTokens ?? 0 };
  return request.loss === "paid" ? { plain: 0, marked: request.outputTokens } : { plain: request.outputTokens, marked: 0 };
}

/** One bar a column: a fold shows its mean, and a column whose usage is not logged has none. */
export function tokensOf(view: SessionView, columns: Column[], measure: Measure): { bars: (TokenBar | null)[]; most: number } {
  const bars = columns.map(({ requestIndexes }) => {
    const known = requestIndexes.flatMap((index) => barOf(view.requests[index], measure));
    const mean = (part: keyof TokenBar): number => sumOf(known, (bar) => bar[part]) / known.length;
    return known.length > 0 ? { plain: mean("plain"), marked: mean("marked") } : null;
  });
  return { bars, most: bars.reduce((most, bar) => Math.max(most, bar ? bar.plain + bar.marked : 0), 0) };
}
