import { align } from "./align";
import { commonEnds } from "./change";

/** Small ways in which one text becomes another. */

export interface Replacement {
  from: string;
  to: string;
}

const TOKEN = /[^\s"',;=()]+|./gs;
const MAX_REPLACED = 120;
/** Past these a text is taken as rewritten. */
const MAX_EDITS = 400;
const MAX_LENGTH = 200_000;

/** Null unless a few short runs of characters are all that changed, and much of the text stayed. */
export function replacementsIn(before: string, after: string): Replacement[] | null {
  const [shorter, longer] = [Math.min(before.length, after.length), Math.max(before.length, after.length)];
  if (longer > MAX_LENGTH || longer > shorter * 2 + MAX_REPLACED) return null;
  const { head, tail } = commonEnds(before, after);
  const tokensOf = (text: string): string[] =>
    text.slice(Math.max(0, head - MAX_REPLACED), text.length - Math.max(0, tail - MAX_REPLACED)).match(TOKEN) ?? [];
  const { hunks } = align(tokensOf(before), tokensOf(after), (token) => token, MAX_EDITS);
  const found = hunks.map(({ removed, added }) => ({ from: removed.join(""), to: added.join("") }));
  const replaced = found.reduce((sum, { from }) => sum + from.length, 0);
  const small = found.every(({ from, to }) => from.length <= MAX_REPLACED && to.length <= MAX_REPLACED);
  return small && replaced < before.length && found.some(({ from, to }) => from && to) ? found : null;
}

const PLACEHOLDER = /\[[^\]]*\]|<[^>]*>|\*{3}|x{4}|█|redact/i;
const SHORTENING = /trunc|clear|omit|elid|short|more|\.\.\.|…/i;

export function isRedaction({ from, to }: Replacement): boolean {
  return from.trim() !== "" && PLACEHOLDER.test(to) && !PLACEHOLDER.test(from) && !SHORTENING.test(to);
}

/** Whether the later text is the earlier one with words taken out. */
export function onlyLostWords(before: string, after: string): boolean {
  const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const [old, current] = [wordsOf(before), wordsOf(after)];
  const matched = old.reduce((count, word) => count + Number(word === current[count]), 0);
  return matched === current.length && current.length < old.length;
}
