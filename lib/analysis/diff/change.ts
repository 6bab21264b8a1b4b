import { findCommonEnds } from "@/lib/base/common-ends";
import type { Hash } from "@/lib/base/hash";
import type { Json } from "@/lib/base/json";
import { areVisiblyDifferent } from "@/lib/log/masks";
import type { Part } from "@/lib/model/api-terms";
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

/** Something that the client did which can touch several places, or which the two sides of one change do not show. */
export type Act =
  /** Tool calls were removed together with their results. */
  | "pruned"
  /** Context was added to the newest message, and left out once that message was history. */
  | "not_stored"
  /** A system-role message was moved into `system`. */
  | "hoisted"
  /** JSON inside a string was written again with other spacing or key order. */
  | "reserialised"
  /** A value was replaced by a placeholder. */
  | "redacted"
  /** The same replacement was made in several places. */
  | "substituted"
  | "thinking_as_text"
  | "thinking_twice"
  | "thinking_split"
  | "thinking_moved"
  /** Blank text between two thinking blocks was removed. */
  | "blank_left_out"
  /** Stripping its thinking left a reply empty. */
  | "reply_emptied";

/** One difference between a prefix as it was and as it is. */
export interface Change {
  cause: EditCause;
  part: Part;
  kind: "changed" | "added" | "removed" | "moved";
  /** The path in the later request. For removed content, the path at which it would be. */
  path: string;
  /** The index of the message at that path, or -1 for `system` and `tools`. */
  messageIndex: number;
  act?: Act;
  /** For content that moved: its path in the earlier request, and in the later. */
  move?: { from: string; to: string };
  /** The two sides. Their values are read on demand, because most changes are never shown. */
  before: ChangedContent[];
  after: ChangedContent[];
  /** A logger's mask may be the only difference, so this may be no change at all. */
  masked: boolean;
}

export interface ChangedContent {
  role: string;
  /** `hash` and `type` are set only for the content of a message. */
  hash?: Hash;
  type?: string;
  read(): Json;
}

export function getChangeKind(before: unknown[], after: unknown[]): "added" | "removed" | "changed" {
  if (before.length === 0) return "added";
  return after.length === 0 ? "removed" : "changed";
}

export const readValues = (side: ChangedContent[]): Json[] => side.map(({ read }) => read());

/** Whether what a logger hid could be all that tells the two sides apart. */
export function mayBeSame(before: ChangedContent[], after: ChangedContent[]): boolean {
  return before.length > 0 && after.length > 0 && !areVisiblyDifferent(readValues(before), readValues(after));
}

/** The keys that lead to the first difference that no mask explains, such as `["input", "path"]`. */
export function findFirstDifference(before: Json | undefined, after: Json | undefined): string[] {
  for (const field of listDifferingFields(before, after)) if (areVisiblyDifferent(field.before, field.after)) return field.keys;
  return [];
}

/** The share of the longer text that the two have in common at their start and end, from 0 to 1. */
export function measureSimilarity(a: string, b: string): number {
  const { head, tail } = findCommonEnds(a, b);
  return (head + tail) / Math.max(a.length, b.length, 1);
}
