import type { Hash } from "@/lib/base/hash";
import type { Json } from "@/lib/base/json";
import { visiblyDiffer } from "@/lib/log/masks";
import type { Part } from "@/lib/model/vocabulary";
import { listDifferingFields } from "./field-diff";

/** The causes that a comparison of two prefixes can show. Each needs a file in `lib/causes`. */
export type EditCause =
  | "system_changed"
  | "tools_changed"
  | "first_message_changed"
  | "tool_result_changed"
  | "tool_input_changed"
  | "media_changed"
  | "reminder_removed"
  | "content_inserted"
  | "message_edited"
  | "reply_reshaped"
  | "history_truncated"
  | "history_summarised"
  | "turns_removed"
  | "thinking_stripped"
  | "thinking_text_edited";

/** One act of the client that can touch several places, or that the two sides of one change do not show. */
export type Act =
  | "pruned"
  | "not_stored"
  | "hoisted"
  | "reserialised"
  | "redacted"
  | "substituted"
  | "thinking_as_text"
  | "thinking_twice"
  | "thinking_split"
  | "thinking_moved"
  | "blank_left_out"
  | "reply_emptied";

/** One difference between a prefix as it was and as it is. */
export interface Change {
  cause: EditCause;
  part: Part;
  kind: "changed" | "added" | "removed" | "moved";
  /** In the later request; for removed content, where it would be. */
  path: string;
  /** The later request's message that holds it; -1 for `system` and `tools`. */
  messageIndex: number;
  act?: Act;
  /** For content that moved: its path in the earlier request, and in the later. */
  move?: { from: string; to: string };
  /** Read on demand, as most changes are never shown. */
  before: ChangedContent[];
  after: ChangedContent[];
  /** It may be no change at all, as the log does not show all of it. */
  masked: boolean;
}

export interface ChangedContent {
  role: string;
  /** For the content of a message. */
  hash?: Hash;
  type?: string;
  read(): Json;
}

export const readValues = (side: ChangedContent[]): Json[] => side.map(({ read }) => read());

/** Whether what a logger hid could be all that tells the two sides apart. */
export function mayBeSame(before: ChangedContent[], after: ChangedContent[]): boolean {
  return before.length > 0 && after.length > 0 && !visiblyDiffer(readValues(before), readValues(after));
}

/** The keys that lead to the first difference that no mask explains. */
export function findFirstDifference(before: Json | undefined, after: Json | undefined): string[] {
  for (const field of listDifferingFields(before, after)) if (visiblyDiffer(field.before, field.after)) return field.keys;
  return [];
}

/** The share of the longer text that the two have in common at their ends. */
export function similarity(a: string, b: string): number {
  const { head, tail } = commonEnds(a, b);
  return (head + tail) / Math.max(a.length, b.length, 1);
}

export function commonEnds(a: string, b: string): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a.charCodeAt(head) === b.charCodeAt(head)) head++;
  let tail = 0;
  while (tail < shorter - head && a.charCodeAt(a.length - 1 - tail) === b.charCodeAt(b.length - 1 - tail)) tail++;
  return { head, tail };
}
