import { findCommonEnds } from "@/lib/base/common-ends";
import { sumBy } from "@/lib/base/maps";
import { align } from "./align";

/** Finds the small replacements that turn one text into another, and tells which of them hide a secret. */

export interface Replacement {
  from: string;
  to: string;
}

const TOKEN = /[^\s"',;=()]+|./gs;
const MAX_REPLACED = 120;
/** Past either of these limits, a text counts as rewritten. */
const MAX_EDITS = 400;
const MAX_LENGTH = 200_000;
const MAX_REPLACED_SHARE = 0.85;

const countLetters = (text: string): number => text.replace(/[^\p{L}\p{N}]/gu, "").length;

/**
 * `"id=7 ok"` and `"id=9 ok"` give `[{ from: "7", to: "9" }]`. Null unless only short runs changed, and some of the text stayed.
 */
export function findReplacements(before: string, after: string): Replacement[] | null {
  const shorter = Math.min(before.length, after.length);
  const longer = Math.max(before.length, after.length);
  if (longer > MAX_LENGTH || longer > shorter * 2 + MAX_REPLACED) return null;
  const { head, tail } = findCommonEnds(before, after);
  const splitChangedPart = (text: string): string[] =>
    text.slice(Math.max(0, head - MAX_REPLACED), text.length - Math.max(0, tail - MAX_REPLACED)).match(TOKEN) ?? [];
  const { hunks } = align(splitChangedPart(before), splitChangedPart(after), (token) => token, MAX_EDITS);
  const found = hunks.map(({ removed, added }) => ({ from: removed.join(""), to: added.join("") }));
  const replaced = sumBy(found, ({ from }) => from.length);
  const areAllShort = found.every(({ from, to }) => from.length <= MAX_REPLACED && to.length <= MAX_REPLACED);
  if (!areAllShort || replaced >= before.length || !found.some(({ from, to }) => from && to)) return null;
  // Two unrelated sentences share their spaces and a word or two. A text that is all secrets may keep only its commas.
  const mayBeRewritten = replaced > before.length / 2 && !found.some(isRedaction);
  return mayBeRewritten && sumBy(found, ({ from }) => countLetters(from)) > countLetters(before) * MAX_REPLACED_SHARE
    ? null
    : found;
}

const PLACEHOLDER = /\[[^\]]*\]|<[^>]*>|\*{3}|x{4}|█|redact/i;
const SHORTENING = /trunc|clear|omit|elid|short|more|\.\.\.|…/i;

/** Whether a placeholder such as `[EMAIL]` took the place of a value. A note such as `[truncated]` is not a redaction. */
export function isRedaction({ from, to }: Replacement): boolean {
  return from.trim() !== "" && PLACEHOLDER.test(to) && !PLACEHOLDER.test(from) && !SHORTENING.test(to);
}

/**
 * Words that say that a value was hidden. Other placeholders, such as `[EMAIL]`, count only if they replace a short part of a
 * text.
 */
const HIDDEN = /redact|mask|secret|hidden|scrub|censor|\*{3}|█/i;
const MAX_HIDDEN = 16_000;
/**
 * A placeholder such as `[API KEY]` is one token. A token includes its trailing spaces, which would otherwise align by chance.
 */
const TOKEN_OR_PLACEHOLDER = /(?:\[[\w :-]{1,60}\]|<[\w :-]{1,60}>|[^\s"',;=()[<]+|.) */gs;

/** The stretches in which two texts differ, once `split` has cut both into pieces. */
function findDifferingStretches({ from, to }: Replacement, split: (text: string) => string[]): Replacement[] {
  const { hunks } = align(split(from), split(to), (piece) => piece.trimEnd(), MAX_EDITS);
  return hunks.map(({ removed, added }) => ({ from: removed.join(""), to: added.join("") }));
}

function hidesValue({ from, to }: Replacement, wholeText: string): boolean {
  if (!PLACEHOLDER.test(to) || SHORTENING.test(to) || to.length > MAX_REPLACED) return false;
  if (HIDDEN.test(to)) return from.length <= MAX_HIDDEN;
  return isRedaction({ from, to }) && from.length <= MAX_REPLACED && from !== wholeText;
}

/**
 * The values that placeholders replaced: `a=hunter2` and `a=[REDACTED]` give `hunter2`. Unlike `findReplacements`, this does not
 * require the rest of the text to have stayed, because a value is just as secret if the same edit changed more.
 */
export function findRedactedValues(before: string, after: string): string[] {
  const hasPlaceholder = ({ to }: Replacement): boolean => PLACEHOLDER.test(to);
  // Lines come first, so that a long text with many changes still yields short stretches.
  return [{ from: before, to: after }]
    .filter(hasPlaceholder)
    .flatMap((texts) => findDifferingStretches(texts, (text) => text.split(/(?<=\n)/)))
    .filter(hasPlaceholder)
    .flatMap((lines) => findDifferingStretches(lines, (text) => text.match(TOKEN_OR_PLACEHOLDER) ?? []))
    .filter((replacement) => hidesValue(replacement, before))
    .map((replacement) => trimSharedWords(replacement).from.trim());
}

/** Removes the whole words that both sides have at their start and end: `token:abc.` and `token:***.` give `abc` and `***`. */
export function trimSharedWords({ from, to }: Replacement): Replacement {
  const { head, tail } = findCommonEnds(from, to);
  const start = from.slice(0, head).replace(/[\p{L}\p{N}]{0,200}$/u, "").length;
  const end = from.slice(from.length - tail).replace(/^[\p{L}\p{N}]*/u, "").length;
  return { from: from.slice(start, from.length - end), to: to.slice(start, to.length - end) };
}

/** Whether the later text is the earlier text with some words removed. */
export function hasOnlyLostWords(before: string, after: string): boolean {
  const splitWords = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const old = splitWords(before);
  const current = splitWords(after);
  let matched = 0;
  for (const word of old) if (word === current[matched]) matched++;
  return matched === current.length && current.length < old.length;
}
