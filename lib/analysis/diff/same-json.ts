import { isDeepStrictEqual } from "node:util";
import { findCommonEnds } from "@/lib/base/common-ends";
import type { Json } from "@/lib/base/json";
import { parseExactly } from "@/lib/json/parse-exactly";
import type { Field } from "./field-diff";

/** Recognises two texts that are the same JSON value with other spacing, escapes or key order. */

function* listReorderedObjects(before: Json | undefined, after: Json | undefined, keys: string[]): Generator<Field> {
  if (typeof before !== "object" || typeof after !== "object" || !before || !after) return;
  const old = Object.keys(before);
  const current = Object.keys(after);
  if (!isDeepStrictEqual(old, current)) yield { keys, before: old, after: current };
  const members = new Map(Object.entries(after));
  for (const [key, member] of Object.entries(before)) yield* listReorderedObjects(member, members.get(key), [...keys, key]);
}

const MAX_PARSED = 1_000_000;

function parseIfEqual(before: string, after: string): [Json, Json] | null {
  if (![before, after].every((text) => /^\s*[[{]/.test(text))) return null;
  try {
    const old = parseExactly(before);
    const current = parseExactly(after);
    return isDeepStrictEqual(old, current) ? [old, current] : null;
  } catch {
    // One of the texts is not JSON, or is nested too deeply to compare.
    return null;
  }
}

/** Both parsed values, if two texts differ only in how they write one JSON object or array. Other text may surround the JSON. */
export function parseIfSameJson(before: string, after: string): [Json, Json] | null {
  if (Math.max(before.length, after.length) > MAX_PARSED) return null;
  const wholeValues = parseIfEqual(before, after);
  if (wholeValues) return wholeValues;
  const { head, tail } = findCommonEnds(before, after);
  const opening = before.slice(0, head);
  const closing = before.slice(before.length - tail);
  // Try the outermost brackets on the lines that differ, and then the outermost brackets of the whole text.
  const lineEnd = closing.indexOf("\n");
  const bounds = [
    [opening.lastIndexOf("\n") + 1, lineEnd < 0 ? tail : lineEnd],
    [0, tail],
  ] as const;
  for (const [from, to] of bounds) {
    const first = opening.slice(from).search(/[[{]/);
    const last = Math.max(closing.lastIndexOf("}", to), closing.lastIndexOf("]", to));
    const cutToBrackets = (text: string): string => text.slice(from + first, text.length - tail + last + 1);
    const values =
      first >= 0 &&
      last >= 0 &&
      cutToBrackets(before).includes('":') &&
      parseIfEqual(cutToBrackets(before), cutToBrackets(after));
    if (values) return values;
  }
  return null;
}

/** For two texts that are the same JSON: each object whose keys are in another order, with its keys before and after. */
export function findReorderedKeys(before: string, after: string): Field[] {
  const values = parseIfSameJson(before, after);
  return values ? [...listReorderedObjects(...values, [])] : [];
}
