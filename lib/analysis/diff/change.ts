import { isObject, type Json } from "@/lib/model/json";
import type { Part } from "@/lib/model/vocabulary";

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
  | "turns_removed";

/** One difference between a prefix as it was and as it is. */
export interface Change {
  cause: EditCause;
  part: Part;
  kind: "changed" | "added" | "removed" | "moved";
  /** In the later request; for removed content, where it would be. */
  path: string;
  /** The later request's message that holds it; -1 for `system` and `tools`. */
  messageIndex: number;
  /** For content that moved: its path in the earlier request, and in the later. */
  move?: { from: string; to: string };
  /** Read on demand, as most changes are never shown. */
  before: ChangedContent[];
  after: ChangedContent[];
  /** The logger hid part of it, so it may be no change at all. */
  masked: boolean;
}

export interface ChangedContent {
  role: string;
  read(): Json;
}

/** The keys that lead to the first difference between two values, as far as they stay alike in shape. */
export function firstDifference(before: Json | undefined, after: Json | undefined): string[] {
  const alike = (Array.isArray(before) && Array.isArray(after)) || (isObject(before) && isObject(after));
  if (!alike) return [];
  const [left, right] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const key = [...new Set([...right.keys(), ...left.keys()])].find(
    (name) => JSON.stringify(left.get(name)) !== JSON.stringify(right.get(name)),
  );
  return key === undefined ? [] : [key, ...firstDifference(left.get(key), right.get(key))];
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
