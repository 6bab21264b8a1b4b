import type { Cause } from "@/lib/model/causes";
import type { Segment } from "../session-detail";

/** In characters. */
const CONTEXT = 24;
const PER_PASSAGE = 200;
const PER_CHANGE = 600;

/** The causes that change a passage. A truncation or a summary "changes" the whole history, so it gets no excerpt. */
const PASSAGE_CAUSES = new Set<Cause>([
  "system_changed",
  "tools_changed",
  "first_message_changed",
  "tool_result_changed",
  "tool_input_changed",
  "reminder_removed",
  "content_inserted",
  "message_edited",
  "reply_reshaped",
]);

export function changesPassage(cause: Cause): boolean {
  return PASSAGE_CAUSES.has(cause);
}

const isChanged = (segment: Segment | undefined): boolean =>
  segment !== undefined && segment.kind !== "same" && segment.kind !== "folded";

/** A cut must not leave half of a surrogate pair. */
const head = (text: string, length: number): string => text.slice(0, length).replace(/\p{Cs}$/u, "");
const tail = (text: string, length: number): string => (length > 0 ? text.slice(-length).replace(/^\p{Cs}/u, "") : "");

/** The changed text with a few characters around it, within fixed budgets. What is left out is counted. */
export function excerptOf(segments: Segment[]): Segment[] {
  const shown: Segment[] = [];
  let budget = PER_CHANGE;
  const show = (kind: "same" | "removed" | "added", text: string): void => {
    budget -= text.length;
    if (text !== "") shown.push({ kind, text });
  };
  const omit = (kind: "folded" | "cut", omitted: number): void => {
    const last = shown.at(-1);
    if (last && "omitted" in last && last.kind === kind) last.omitted += omitted;
    else if (omitted > 0) shown.push({ kind, omitted });
  };

  const add = (segment: Segment, index: number): void => {
    if ("omitted" in segment) return omit(segment.kind, segment.omitted);
    const { kind, text } = segment;
    if (budget <= 0) return omit("cut", text.length);
    if (kind !== "same") {
      const start = head(text, Math.min(PER_PASSAGE, budget));
      show(kind, start);
      return omit("cut", text.length - start.length);
    }
    const start = head(text, isChanged(segments[index - 1]) ? Math.min(CONTEXT, budget) : 0);
    const end = tail(text.slice(start.length), isChanged(segments[index + 1]) ? Math.min(CONTEXT, budget - start.length) : 0);
    show(kind, start);
    omit("folded", text.length - start.length - end.length);
    show(kind, end);
  };
  for (const [index, segment] of segments.entries()) add(segment, index);
  return shown;
}
