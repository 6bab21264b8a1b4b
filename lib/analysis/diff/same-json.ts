import { isDeepStrictEqual } from "node:util";
import type { Json } from "@/lib/base/json";
import { parseExactly } from "@/lib/json/parse-exactly";
import { commonEnds } from "./change";
import type { Field } from "./field-diff";

/** Texts that differ only in how they spell a JSON value. */

function* listReorderedObjects(before: Json | undefined, after: Json | undefined, keys: string[]): Generator<Field> {
  if (typeof before !== "object" || typeof after !== "object" || !before || !after) return;
  const [old, current] = [Object.keys(before), Object.keys(after)];
  if (!isDeepStrictEqual(old, current)) yield { keys, before: old, after: current };
  const members = new Map(Object.entries(after));
  for (const [key, member] of Object.entries(before)) yield* listReorderedObjects(member, members.get(key), [...keys, key]);
}

const MAX_PARSED = 1_000_000;

function parseIfEqual(before: string, after: string): [Json, Json] | null {
  if (![before, after].every((text) => /^\s*[[{]/.test(text))) return null;
  try {
    const [old, current] = [parseExactly(before), parseExactly(after)];
    return isDeepStrictEqual(old, current) ? [old, current] : null;
  } catch {
    // It is no JSON, or nested too deep to walk.
    return null;
  }
}

/** Both values, where two texts differ only in how they spell one JSON object or list. It may stand amid other words. */
export function parseIfSameJson(before: string, after: string): [Json, Json] | null {
  if (Math.max(before.length, after.length) > MAX_PARSED) return null;
  const whole = parseIfEqual(before, after);
  if (whole) return whole;
  const { head, tail } = commonEnds(before, after);
  const [opening, closing] = [before.slice(0, head), before.slice(before.length - tail)];
  // The outermost brackets of the lines that differ, and then of the whole text.
  const lineEnd = closing.indexOf("\n");
  const bounds = [
    [opening.lastIndexOf("\n") + 1, lineEnd < 0 ? tail : lineEnd],
    [0, tail],
  ] as const;
  for (const [from, to] of bounds) {
    const first = opening.slice(from).search(/[[{]/);
    const last = Math.max(closing.lastIndexOf("}", to), closing.lastIndexOf("]", to));
    const inner = (text: string): string => text.slice(from + first, text.length - tail + last + 1);
    const values = first >= 0 && last >= 0 && inner(before).includes('":') && parseIfEqual(inner(before), inner(after));
    if (values) return values;
  }
  return null;
}

/** For two texts that are the same JSON: the objects whose keys stand in another order, with those keys. */
export function reorderedKeys(before: string, after: string): Field[] {
  const values = parseIfSameJson(before, after);
  return values ? [...listReorderedObjects(...values, [])] : [];
}
