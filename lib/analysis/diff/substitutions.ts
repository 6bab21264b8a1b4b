import { findCommonEnds } from "@/lib/base/common-ends";
import { groupBy } from "@/lib/base/maps";
import type { Act, Change } from "./change";
import type { ChangedText } from "./changed-text";
import { findReplacements, isRedaction, type Replacement, trimSharedWords } from "./replacements";
import { parseIfSameJson } from "./same-json";

/** Recognises a pass over the whole history that changes a little in many places, such as a redaction or a renaming of ids. */

/** A replacement of fewer characters, such as one digit for another, recurs by chance. */
const MIN_DISTINCTIVE_LENGTH = 4;
const MAX_MARKER_LENGTH = 80;

/** A value such as an account number can have spaces too, but not this many words. */
const MIN_LOST_WORDS = 6;

/**
 * Whether a text's last sentences gave way to a marker such as "[+21 words]". If two results end alike, cutting both makes the same
 * replacements in each, and would pass for a substitution.
 */
function hasLostEnd(before: string, after: string): boolean {
  const { head, tail } = findCommonEnds(before, after);
  if (tail > 1 || after.length - head > MAX_MARKER_LENGTH) return false;
  const listWords = (text: string): string[] => text.slice(head).match(/\p{Ll}{2,}/gu) ?? [];
  const kept = new Set(listWords(after));
  return before.length > after.length && listWords(before).filter((word) => !kept.has(word)).length >= MIN_LOST_WORDS;
}

function toReplacementKey(replacement: Replacement): string {
  const { from, to } = trimSharedWords(replacement);
  return `${from} > ${to}`;
}

/**
 * Either the `act` that one change shows by itself, or its replacements as `marks`. Changes that share a mark come from one
 * pass.
 */
export function identifyPass({ fields }: ChangedText): { act?: Act; marks: string[] } {
  const strings = fields.flatMap(({ keys, before, after }) =>
    typeof before === "string" && typeof after === "string" ? { key: keys.join("."), before, after } : [],
  );
  if (strings.length === 0 || strings.length < fields.length) return { marks: [] };
  if (strings.every(({ before, after }) => parseIfSameJson(before, after))) return { act: "reserialised", marks: [] };
  if (strings.every(({ key }) => key === "id" || key === "tool_use_id")) return { marks: ["call id"] };
  const found = strings.flatMap(({ before, after }) => findReplacements(before, after) ?? []);
  if (found.some(isRedaction)) return { act: "redacted", marks: [] };
  if (strings.some(({ before, after }) => hasLostEnd(before, after))) return { marks: [] };
  const singleWords = strings
    .filter(({ before }) => /^\S{1,200}$/.test(before))
    .map(({ before, after }) => ({ from: before, to: after }));
  const marks = [...found, ...singleWords].filter(({ to }) => to.trim() !== "").map(toReplacementKey);
  return { marks: marks.filter((mark) => mark.indexOf(" > ") >= MIN_DISTINCTIVE_LENGTH) };
}

/** Sets `act` on changes that are a reserialisation or a redaction, or that make the same replacement as another change. */
export function labelSubstitutions(changes: Change[], getText: (change: Change) => ChangedText): Change[] {
  const inPlace = changes.filter(
    ({ part, kind, act, cause }) => part === "messages" && kind === "changed" && act === undefined && cause !== "media_changed",
  );
  const traces = new Map(inPlace.map((change) => [change, identifyPass(getText(change))]));
  const usesByMark = groupBy(
    [...traces.values()].flatMap(({ marks }) => [...new Set(marks)]),
    (mark) => mark,
  );
  return changes.map((change) => {
    const trace = traces.get(change);
    const sharesMark = trace?.marks.some((mark) => (usesByMark.get(mark)?.length ?? 0) > 1);
    return trace?.act || sharesMark ? { ...change, act: trace?.act ?? "substituted" } : change;
  });
}
