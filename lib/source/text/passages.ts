import { diffWordsWithSpace } from "diff";
import { findCommonEnds } from "@/lib/base/common-ends";
import { asObject, asString, isObject, type Json } from "@/lib/base/json";
import type { EditedValues } from "@/lib/engine";
import type { SoughtEdit } from "../edit";

/**
 * Chooses the text of an edit that the client's code may have written. Much of an edit's text is not the client's: when a tool
 * result is cleared, the old text leads to the tool, and only the placeholder leads to the edit.
 */

export interface TextSpan {
  start: number;
  end: number;
}

/** One side of a change. */
export interface EditPassage {
  text: string;
  /** What differs from the other side. A span is empty where the other side has more. */
  spans: TextSpan[];
  /** Whether the unchanged words around the spans are the client's own, as those of a prompt are. */
  isTemplate: boolean;
  /** The spans hold the same words as the other side's, so a line that has those words did not make the change. */
  isRearranged?: boolean;
}

const UNWRITTEN_KEYS = new Set([
  "type",
  "role",
  "id",
  "tool_use_id",
  "signature",
  "data",
  "media_type",
  "cache_control",
  "thinking",
  "required",
]);
/** How much text is kept on each side of the changes, and at each end of a long change. */
const CONTEXT_LENGTH = 2000;
const MAX_DIFF_EDITS = 200;
const MAX_SPANS = 12;

function listStrings(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(listStrings);
  return isObject(value)
    ? Object.entries(value).flatMap(([key, member]) => (UNWRITTEN_KEYS.has(key) ? [] : listStrings(member)))
    : [];
}

export const joinStrings = (values: Json[]): string => listStrings(values).join("\n");

const cutMiddle = (text: string): string =>
  text.length > CONTEXT_LENGTH * 4 ? `${text.slice(0, CONTEXT_LENGTH * 2)}\n${text.slice(-CONTEXT_LENGTH * 2)}` : text;

/** Cuts both texts down to what differs and the context around it. */
function cutToChange(before: string, after: string): [string, string] {
  const { head, tail } = findCommonEnds(before, after);
  const cut = (text: string): string =>
    cutMiddle(text.slice(Math.max(0, head - CONTEXT_LENGTH), text.length - Math.max(0, tail - CONTEXT_LENGTH)));
  return [cut(before), cut(after)];
}

/** Two changes with no more than this between them are one, as the parts of a date are. */
const MAX_GAP = 4;

function findSpans(text: string, other: string): TextSpan[] {
  const parts = diffWordsWithSpace(other, text, { maxEditLength: MAX_DIFF_EDITS }) ?? [
    { added: true, removed: false, value: text },
  ];
  const spans: TextSpan[] = [];
  let position = 0;
  for (const { added, removed, value } of parts) {
    const end = removed ? position : position + value.length;
    const last = spans.at(-1);
    if ((added || removed) && last && position - last.end <= MAX_GAP) last.end = end;
    else if (added || removed) spans.push({ start: position, end });
    position = end;
  }
  return spans.slice(0, MAX_SPANS);
}

const toWholePassage = (text: string): EditPassage => ({
  text: cutMiddle(text),
  spans: [{ start: 0, end: cutMiddle(text).length }],
  isTemplate: false,
});

/** The client writes these parts itself, so both sides and the unchanged words are its own. */
const RENDERED_CAUSES = new Set(["system_changed", "tools_changed", "first_message_changed", "reminder_removed"]);
/** In any part, a value of these kinds was put between fixed words. */
const VALUE_KINDS = new Set(["date", "clock", "id", "counter"]);
/** Text that goes missing in these ways was added by the client in the first place. */
const WITHDRAWN_KINDS = new Set(["not_stored", "excised", "removed"]);
/** The new text has nothing to do with the old, so that words which they share are a coincidence. */
const REPLACING_CAUSES = new Set(["history_summarised", "history_truncated", "turns_removed", "media_changed"]);

/** These kinds write the same words in another form or order, so the words that differ are not the client's. */
const REFORMATTING_KINDS = /reserialised|reordered|^moved|whitespace|line_ends|unicode|invisible|resplit|retyped/;

function listPassagesOf({ before, after }: EditedValues, { cause, kind }: SoughtEdit): EditPassage[] {
  const oldText = joinStrings(before);
  const newText = joinStrings(after);
  if (cause === "tools_changed" && (oldText === "" || newText === ""))
    return [toWholePassage(asString(asObject(after[0] ?? before[0]).description) ?? "")];
  const isRearranged = REFORMATTING_KINDS.test(kind);
  if (isRearranged && !RENDERED_CAUSES.has(cause)) return [];
  // A reminder that moved is the same on both sides.
  if (oldText === newText && cause === "reminder_removed") return [toWholePassage(newText)];
  if (REPLACING_CAUSES.has(cause) || kind === "cleared") return [toWholePassage(newText)];
  const [old, current] = cutToChange(oldText, newText);
  const isTemplate = RENDERED_CAUSES.has(cause) || VALUE_KINDS.has(kind);
  const newPassage = { text: current, spans: findSpans(current, old), isTemplate, isRearranged };
  const oldPassage = { text: old, spans: findSpans(old, current), isTemplate, isRearranged };
  // The end of a tool result is the tool's text, however the edit is named.
  const isCutShort = cause === "tool_result_changed" && kind === "excised" && oldText.length > newText.length * 2;
  return isTemplate || (WITHDRAWN_KINDS.has(kind) && !isCutShort) ? [newPassage, oldPassage] : [newPassage];
}

export function listPassages(edit: SoughtEdit): EditPassage[] {
  if (edit.cause === "model_switch") return edit.model ? [toWholePassage(edit.model)] : [];
  const passages = edit.changes.flatMap((change) => listPassagesOf(change, edit)).filter(({ text }) => text.trim() !== "");
  return [...new Map(passages.map((passage) => [passage.text, passage])).values()];
}
