import type { Segment, ShownChange } from "@/lib/engine/types";
import { field } from "./terminal";

const QUOTE_WIDTH = 160;

/** One side of a diff around its first change, with the changed words in brackets. */
function quoted(segments: Segment[], side: "removed" | "added"): string {
  const first = segments.findIndex(({ kind }) => kind === "removed" || kind === "added");
  const text = (segment: Segment): string =>
    !("text" in segment) ? "…" : segment.kind === "same" ? segment.text : segment.kind === side ? `[${segment.text}]` : "";
  const [lead, rest] = [segments.slice(0, first).map(text).join(""), segments.slice(first).map(text).join("")];
  // Where a value was added or removed whole, its indentation is ours and says nothing.
  const isWhole = new Set(segments.flatMap((segment) => ("text" in segment ? segment.kind : []))).size === 1;
  const line = (lead.length > 50 ? `…${lead.slice(-50)}` : lead) + (isWhole ? rest.replace(/\n +/g, " ") : rest);
  const cut = line.length > QUOTE_WIDTH ? `${line.slice(0, QUOTE_WIDTH)}…` : line;
  return JSON.stringify(cut).slice(1, -1).replaceAll('\\"', '"') || "(nothing)";
}

/** The changes of one finding, as lines for a terminal. */
export function diffLines([first]: ShownChange[]): string[] {
  return first?.segments.length
    ? [field("was", quoted(first.segments, "removed")), field("now", quoted(first.segments, "added"))]
    : [];
}
