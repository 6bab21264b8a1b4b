import { findCommonEnds } from "@/lib/base/common-ends";
import { asObject, asString } from "@/lib/base/json";
import type { Codebase } from "../code/codebase";
import type { SoughtEdit } from "../edit";
import { joinStrings } from "./passages";
import type { TextHit } from "./text-hit";

/** A text that was cut short may leave no words, but its new length is a number in the code: `content.slice(0, 120)`. */

/** Smaller numbers stand everywhere. */
const MIN_LENGTH = 20;
const MAX_LINES_OF_NUMBER = 12;
const STRENGTH = 0.6;

/** The number may count what was kept, or that and a marker such as "...". */
function listCutLengths({ changes }: SoughtEdit): number[] {
  return changes.flatMap(({ before, after }) => {
    const readText = (side: typeof before): string => asString(asObject(side[0]).signature) ?? joinStrings(side);
    const oldText = readText(before);
    const newText = readText(after);
    const kept = findCommonEnds(oldText, newText).head;
    const isCut = newText.length < oldText.length && (kept >= MIN_LENGTH || oldText.endsWith(newText));
    return isCut ? [kept, newText.length].filter((length) => length >= MIN_LENGTH) : [];
  });
}

export function findLengthHits(codebase: Codebase, edit: SoughtEdit): TextHit[] {
  return [...new Set(listCutLengths(edit))].flatMap((length) => {
    const lines = codebase.findWord(String(length));
    if (lines.length > MAX_LINES_OF_NUMBER) return [];
    return lines.map((line): TextHit => ({ line, strength: STRENGTH, words: String(length), position: "length" }));
  });
}
