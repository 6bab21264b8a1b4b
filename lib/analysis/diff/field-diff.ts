import { isDeepStrictEqual } from "node:util";
import { parseExactly } from "@/lib/json/parse-exactly";
import { OPAQUE_KEYS } from "@/lib/model/blocks";
import { isObject, type Json, type JsonObject } from "@/lib/model/json";

/** How two structured values differ, key by key. */

export interface Field {
  keys: string[];
  /** Undefined where the key is absent. */
  before: Json | undefined;
  after: Json | undefined;
}

/** Not `object[key]`, which finds a `constructor` in every object. */
const own = (object: JsonObject, key: string): Json | undefined => (Object.hasOwn(object, key) ? object[key] : undefined);

/** One member more or less must not make all that follow it differ. */
function* inLists(before: Json[], after: Json[], keys: string[]): Generator<Field> {
  const shorter = Math.min(before.length, after.length);
  let tail = 0;
  while (before.length !== after.length && tail < shorter && isDeepStrictEqual(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const [old, current] = [before.slice(0, before.length - tail), after.slice(0, after.length - tail)];
  for (let index = 0; index < Math.max(old.length, current.length); index++) {
    yield* differingFields(old[index], current[index], [...keys, String(index)]);
  }
}

/** A block that became one of another type differs as a whole. In the user's own data, `type` is a key like any other. */
export function* differingFields(before: Json | undefined, after: Json | undefined, keys: string[] = []): Generator<Field> {
  if (Array.isArray(before) && Array.isArray(after)) yield* inLists(before, after, keys);
  else if (
    isObject(before) &&
    isObject(after) &&
    (keys.length === 0 || before.type === after.type || keys.some((key) => OPAQUE_KEYS.has(key)))
  ) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      yield* differingFields(own(before, key), own(after, key), [...keys, key]);
    }
  } else if (before !== after) yield { keys, before, after };
}

function* reordered(before: Json | undefined, after: Json | undefined, keys: string[]): Generator<Field> {
  if (typeof before !== "object" || typeof after !== "object" || !before || !after) return;
  const [old, current] = [Object.keys(before), Object.keys(after)];
  if (!isDeepStrictEqual(old, current)) yield { keys, before: old, after: current };
  const members = new Map(Object.entries(after));
  for (const [key, member] of Object.entries(before)) yield* reordered(member, members.get(key), [...keys, key]);
}

const MAX_PARSED = 1_000_000;

/** Both values, where two texts are the same JSON object or list. */
export function asSameJson(before: string, after: string): [Json, Json] | null {
  if (Math.max(before.length, after.length) > MAX_PARSED || ![before, after].every((text) => /^\s*[[{]/.test(text))) return null;
  try {
    const [old, current] = [parseExactly(before), parseExactly(after)];
    return isDeepStrictEqual(old, current) ? [old, current] : null;
  } catch {
    // It is no JSON, or nested too deep to walk.
    return null;
  }
}

/** For two texts that are the same JSON: the objects whose keys stand in another order, with those keys. */
export function reorderedKeys(before: string, after: string): Field[] {
  const values = asSameJson(before, after);
  return values ? [...reordered(...values, [])] : [];
}
