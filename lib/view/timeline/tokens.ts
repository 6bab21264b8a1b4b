import { sumBy } from "@/lib/base/maps";
import type { RequestColumn, SessionView } from "@/lib/protocol/session-view";
import type { Column } from "./columns";

/** A stacked bar. `marked` is drawn above `plain`, and is the output of a turn that lost thinking, or rewritten cache tokens. */
export interface TokenBar {
  plain: number;
  marked: number;
}

type Measure = "output" | "cache";

function buildBar(request: RequestColumn | undefined, measure: Measure): TokenBar | [] {
  if (request?.outputTokens === undefined) return [];
  if (measure === "cache") return { plain: request.cacheReadTokens ?? 0, marked: request.rewrittenTokens ?? 0 };
  return request.loss === "paid" ? { plain: 0, marked: request.outputTokens } : { plain: request.outputTokens, marked: 0 };
}

/** Builds a bar for each column: the mean for a fold, and null where no usage is logged. `most` is the tallest bar's total. */
export function buildTokenBars(
  view: SessionView,
  columns: Column[],
  measure: Measure,
): { bars: (TokenBar | null)[]; most: number } {
  const bars = columns.map(({ requestIndexes }) => {
    const known = requestIndexes.flatMap((index) => buildBar(view.requests[index], measure));
    const mean = (part: keyof TokenBar): number => sumBy(known, (bar) => bar[part]) / known.length;
    return known.length > 0 ? { plain: mean("plain"), marked: mean("marked") } : null;
  });
  return { bars, most: bars.reduce((most, bar) => Math.max(most, bar ? bar.plain + bar.marked : 0), 0) };
}
