import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { OPAQUE_KEYS } from "@/lib/model/blocks";

/** How two structured values differ, key by key. */

export interface Field {
  keys: string[];
  /** Undefined where the key is absent. */
  before: Json | undefined;
  after: Json | undefined;
}

/** Not `object[key]`, which finds a `constructor` in every object. */
const getOwnValue = (object: JsonObject, key: string): Json | undefined => (Object.hasOwn(object, key) ? object[key] : undefined);

/** One member more or less must not make all that follow it differ. */
function* listDifferingMembers(before: Json[], after: Json[], keys: string[]): Generator<Field> {
  const shorter = Math.min(before.length, after.length);
  let tail = 0;
  while (before.length !== after.length && tail < shorter && isDeepStrictEqual(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const [old, current] = [before.slice(0, before.length - tail), after.slice(0, after.length - tail)];
  for (let index = 0; index < Math.max(old.length, current.length); index++) {
    yield* listDifferingFields(old[index], current[index], [...keys, String(index)]);
  }
}

/** A block that became one of another type differs as a whole. In the user's own data, `type` is a key like any other. */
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
