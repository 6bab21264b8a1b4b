import type { Segment } from "@/lib/protocol/results";

// All lengths are in characters.
const CONTEXT_LENGTH = 24;
const MAX_PASSAGE_LENGTH = 200;
const MAX_TOTAL_LENGTH = 600;

const isChanged = (segment: Segment | undefined): boolean =>
  segment?.kind === "removed" || segment?.kind === "added" || segment?.kind === "cut";

// A cut must not leave half of a surrogate pair.
const takeStart = (text: string, length: number): string => text.slice(0, length).replace(/\p{Cs}$/u, "");
const takeEnd = (text: string, length: number): string => (length > 0 ? text.slice(-length).replace(/^\p{Cs}/u, "") : "");

/** Unchanged text is shown only next to a change. */
const allowContext = (neighbour: Segment | undefined): number => (isChanged(neighbour) ? CONTEXT_LENGTH : 0);

/**
 * Shortens one change's diff for the share level `edits`. It keeps the start of each changed passage and a little text around
 * it, up to `MAX_TOTAL_LENGTH` in all. Everything else is replaced by its length.
 */
export function excerptDiff(segments: Segment[]): Segment[] {
  const shown: Segment[] = [];
  let budget = MAX_TOTAL_LENGTH;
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
    const startLength = kind === "same" ? allowContext(segments[index - 1]) : MAX_PASSAGE_LENGTH;
    const start = takeStart(text, Math.min(startLength, budget));
    const endLength = kind === "same" ? allowContext(segments[index + 1]) : 0;
    const end = takeEnd(text.slice(start.length), Math.min(endLength, budget - start.length));
    // Once the budget is spent, everything that remains merges into one cut.
    const gap = kind === "same" && budget > 0 ? "folded" : "cut";
    show(kind, start);
    omit(gap, text.length - start.length - end.length);
    show(kind, end);
  }
  return shown;
}
