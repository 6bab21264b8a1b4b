import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { OPAQUE_KEYS } from "@/lib/model/blocks";

/** Compares two JSON values key by key. */

/** One value that differs. `keys` is the path to it. */
export interface Field {
  keys: string[];
  /** Undefined where the key is absent. */
  before: Json | undefined;
  after: Json | undefined;
}

/** `object[key]` would find an inherited `constructor` in every object. */
const getOwnValue = (object: JsonObject, key: string): Json | undefined => (Object.hasOwn(object, key) ? object[key] : undefined);

/**
 * Equal members at the end are set aside first, so that one inserted or removed member does not make all later members differ.
 */
function* listDifferingMembers(before: Json[], after: Json[], keys: string[]): Generator<Field> {
  const shorter = Math.min(before.length, after.length);
  let tail = 0;
  while (before.length !== after.length && tail < shorter && isDeepStrictEqual(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const old = before.slice(0, before.length - tail);
  const current = after.slice(0, after.length - tail);
  for (let index = 0; index < Math.max(old.length, current.length); index++) {
    yield* listDifferingFields(old[index], current[index], [...keys, String(index)]);
  }
}

/**
 * A nested block whose `type` changed differs as a whole. Inside the user's own data, such as a tool's input, `type` is an
 * ordinary key.
 */
export function* listDifferingFields(before: Json | undefined, after: Json | undefined, keys: string[] = []): Generator<Field> {
  if (Array.isArray(before) && Array.isArray(after)) yield* listDifferingMembers(before, after, keys);
  else if (
    isObject(before) &&
    isObject(after) &&
    (keys.length === 0 || before.type === after.type || keys.some((key) => OPAQUE_KEYS.has(key)))
  ) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
      yield* listDifferingFields(getOwnValue(before, key), getOwnValue(after, key), [...keys, key]);
    }
  } else if (before !== after) yield { keys, before, after };
}
