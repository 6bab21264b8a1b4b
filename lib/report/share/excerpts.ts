import type { Segment } from "@/lib/protocol/results";

/** In characters. */
const CONTEXT = 24;
const PER_PASSAGE = 200;
const PER_CHANGE = 600;

const isChanged = (segment: Segment | undefined): boolean =>
  segment?.kind === "removed" || segment?.kind === "added" || segment?.kind === "cut";

/** A cut must not leave half of a surrogate pair. */
const head = (text: string, length: number): string => text.slice(0, length).replace(/\p{Cs}$/u, "");
const tail = (text: string, length: number): string => (length > 0 ? text.slice(-length).replace(/^\p{Cs}/u, "") : "");

/** The changed text with a few characters around it, within fixed budgets. What is left out is counted. */
export function excerptOf(segments: Segment[]): Segment[] {
  const shown: Segment[] = [];
  let budget = PER_CHANGE;
  const show = (kind: Extract<Segment, { text: string }>["kind"], text: string): void => {
    budget -= text.length;
    if (text !== "") shown.push({ kind, text });
  };
  const omit = (kind: "folded" | "cut", omitted: number): void => {
    const last = shown.at(-1);
    if (last && "omitted" in last && last.kind === kind) last.omitted += omitted;
    else if (omitted > 0) shown.push({ kind, omitted });
  };

  for (const [index, segment] of segments.entries()) {
    if ("omitted" in segment) {
      omit(segment.kind, segment.omitted);
      continue;
    }
    const { kind, text } = segment;
    const context = (neighbour: Segment | undefined): number => (isChanged(neighbour) ? CONTEXT : 0);
    const start = head(text, Math.min(kind === "same" ? context(segments[index - 1]) : PER_PASSAGE, budget));
    const end =
      kind === "same" ? tail(text.slice(start.length), Math.min(context(segments[index + 1]), budget - start.length)) : "";
    // Once the budget is spent, all the rest is one cut.
    const gap = kind === "same" && budget > 0 ? "folded" : "cut";
    show(kind, start);
    omit(gap, text.length - start.length - end.length);
    show(kind, end);
  }
  return shown;
}
