import { isDeepStrictEqual } from "node:util";
import { asObject, isObject, type Json } from "@/lib/base/json";
import { type Codebase, listWords } from "../code/codebase";
import type { SoughtEdit } from "../edit";
import type { TextHit } from "./text-hit";

/** Finds the names in an edit: the tool that came or went, and the key of an input or a schema that changed. */

/** The keys under which an object's keys are the client's own. */
const OWN_KEYS_UNDER = new Set(["input", "properties"]);

/** Lists the client's own keys on the way to each difference. A key of the API counts only if one side lacks it. */
function listChangedKeys(before: Json | undefined, after: Json | undefined, isOwn: boolean): string[] {
  if (!isObject(before) || !isObject(after)) return [];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    if (isDeepStrictEqual(before[key], after[key])) return [];
    const isLacking = !Object.hasOwn(before, key) || !Object.hasOwn(after, key);
    return [...(isOwn || isLacking ? [key] : []), ...listChangedKeys(before[key], after[key], OWN_KEYS_UNDER.has(key))];
  });
}

function listEditedNames({ cause, changes }: SoughtEdit): { name: string; strength: number }[] {
  return changes.flatMap(({ before, after }) => {
    const { name } = asObject(after[0] ?? before[0]);
    const isWhole = before.length === 0 || after.length === 0;
    const tool = cause === "tools_changed" && typeof name === "string" ? [{ name, strength: isWhole ? 1 : 0.4 }] : [];
    const isReplaced = asObject(before[0]).type !== asObject(after[0]).type;
    const keys = isReplaced ? [] : listChangedKeys(before[0], after[0], false);
    return [...tool, ...keys.map((key) => ({ name: key, strength: 0.7 }))];
  });
}

/** A decorator or a convention may derive `issue_refund` from `issueRefund`, `IssueRefund` or `ISSUE_REFUND`. */
function listSpellings(name: string): string[] {
  const camel = name.replace(/[_-](\w)/g, (_, letter: string) => letter.toUpperCase());
  return camel === name ? [name] : [name, camel, camel.replace(/^\w/, (letter) => letter.toUpperCase()), name.toUpperCase()];
}

const MAX_NAMES = 8;
/** A name on more lines than this counts for less and less. */
const USUAL_LINE_COUNT = 6;

export function findNameHits(codebase: Codebase, edit: SoughtEdit): TextHit[] {
  return listEditedNames(edit)
    .slice(0, MAX_NAMES)
    .flatMap(({ name, strength }) => {
      const lines = listSpellings(name).flatMap((spelling) => {
        const isPlainWord = /^[a-z]+$/.test(spelling);
        const isNamedIn = (text: string): boolean =>
          isPlainWord
            ? new RegExp(`["':.]${spelling}\\b|\\b(?:def|fn|function) ${spelling}\\b|\\b${spelling}:`).test(text)
            : text.includes(spelling);
        return codebase
          .findWord(listWords(spelling)[0] ?? "")
          .filter((id) => isNamedIn(codebase.getText(id)) && !codebase.isComment(id));
      });
      const rarity = Math.min(1, Math.sqrt(USUAL_LINE_COUNT / lines.length));
      return lines.map((line): TextHit => ({ line, strength: strength * rarity, words: name, position: "name" }));
    });
}
