import { sumBy } from "@/lib/base/maps";
import { formatApproximate, formatInteger } from "@/lib/base/words";
import type { RequestColumn, SessionView } from "@/lib/protocol/session-view";
import type { Column } from "./columns";

/** The parts of each row's stacked bars, from the bottom up. A cache bar's parts add up to the request's whole input. */
export const BAR_PARTS = {
  output: ["output", "outputAfterLoss"],
  cache: ["read", "rewritten", "missedWrite", "written", "uncached"],
} as const;

export type BarMeasure = keyof typeof BAR_PARTS;
export type BarPart = (typeof BAR_PARTS)[BarMeasure][number];
export type CacheNote = NonNullable<RequestColumn["cacheNote"]>;

/** Each label can follow a number of tokens, and stand alone in the legend. */
export const PART_LABELS: Record<BarPart, string> = {
  output: "of output",
  outputAfterLoss: "of output on a turn that lost thinking",
  read: "read from the cache",
  rewritten: "written again",
  missedWrite: "written again after another call (estimate)",
  written: "written",
  uncached: "never cached",
};

/** `tag` stands above the bar. */
export const CACHE_NOTES: Record<CacheNote, { tag: string; meaning: string }> = {
  warm: { tag: "warm", meaning: "warm start, from outside this log" },
  summed: { tag: "sum", meaning: "the steps of a server tool, added up" },
};

export interface TokenBar {
  /** The parts that have any tokens, from the bottom up. */
  parts: { part: BarPart; tokens: number }[];
  note?: CacheNote;
}

export function countPart(request: RequestColumn, part: BarPart): number {
  const { outputTokens = 0, cacheWriteTokens = 0, rewrittenTokens = 0, missedWriteTokens = 0 } = request;
  switch (part) {
    case "output":
      return request.loss === "paid" ? 0 : outputTokens;
    case "outputAfterLoss":
      return request.loss === "paid" ? outputTokens : 0;
    case "read":
      return request.cacheReadTokens ?? 0;
    case "rewritten":
      return rewrittenTokens;
    case "missedWrite":
      return missedWriteTokens;
    case "written":
      return Math.max(0, cacheWriteTokens - rewrittenTokens - missedWriteTokens);
    case "uncached":
      return request.uncachedTokens ?? 0;
  }
}

/** The mean of the requests that have usage, or null if none has. The bar has a note only if all of them have that note. */
export function buildTokenBar(requests: RequestColumn[], measure: BarMeasure): TokenBar | null {
  const known = requests.filter(({ outputTokens }) => outputTokens !== undefined);
  if (known.length === 0) return null;
  const parts = BAR_PARTS[measure]
    .map((part) => ({ part, tokens: sumBy(known, (request) => countPart(request, part)) / known.length }))
    .filter(({ tokens }) => tokens > 0);
  const note = known[0]?.cacheNote;
  const hasNote = measure === "cache" && note && known.every(({ cacheNote }) => cacheNote === note);
  return hasNote ? { parts, note } : { parts };
}

/** Builds a bar for each column. `most` is the tallest bar's total. */
export function buildTokenBars(
  view: SessionView,
  columns: Column[],
  measure: BarMeasure,
): { bars: (TokenBar | null)[]; most: number } {
  const bars = columns.map(({ requestIndexes }) => {
    const requests = requestIndexes.flatMap((index) => view.requests[index] ?? []);
    return buildTokenBar(requests, measure);
  });
  const totals = bars.map((bar) => sumBy(bar?.parts ?? [], ({ tokens }) => tokens));
  return { bars, most: totals.reduce((most, total) => Math.max(most, total), 0) };
}

/** "9,000 tokens read from the cache, 120 written, 3 never cached". */
export function describeTokenBar({ parts, note }: TokenBar): string {
  const counts = parts.map(({ part, tokens }, index) => {
    const count = part === "missedWrite" ? `≈ ${formatApproximate(tokens)}` : formatInteger(tokens);
    return `${count}${index === 0 ? " tokens" : ""} ${PART_LABELS[part]}`;
  });
  return (counts.join(", ") || "0 tokens") + (note ? ` (${CACHE_NOTES[note].meaning})` : "");
}
