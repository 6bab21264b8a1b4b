import { type JsonContext, Scanner } from "./scanner";
import { COLON, COMMA, findStringEnd, OPEN_ARRAY, OPEN_OBJECT, skipSpace } from "./tokens";

/** The complete part of a truncated JSON text, closed so that it is valid JSON. */
export interface SalvagedJson {
  text: string;
  /** If an object was cut inside a list, that list's key. The list has only its complete items, and later members are lost. */
  openList: string | null;
}

/** Returns the offset just after the last complete item of the list at `start`. */
function findCompleteItemsEnd(scanner: Scanner, start: number): number {
  const { bytes } = scanner;
  let end = start + 1;
  for (let at = end; ; ) {
    const next = scanner.findEnd(skipSpace(bytes, at));
    if (next < 0) return end;
    end = next;
    at = skipSpace(bytes, next) + 1;
    if (bytes[at - 1] !== COMMA) return end;
  }
}

/**
 * Recovers what is complete in a truncated list or object: `{"model":"x","messages":[{"a":1},{"b` gives
 * `{"model":"x","messages":[{"a":1}]}`. Returns null if the text starts as neither.
 */
export function salvageCutJson(bytes: Buffer, context: JsonContext): SalvagedJson | null {
  const scanner = new Scanner(bytes, context);
  const start = skipSpace(bytes, 0);
  const closeAt = (end: number, closing: string): string => bytes.toString("utf8", 0, end) + closing;
  if (bytes[start] === OPEN_ARRAY) return { text: closeAt(findCompleteItemsEnd(scanner, start), "]"), openList: null };
  if (bytes[start] !== OPEN_OBJECT) return null;

  let end = start + 1;
  for (let at = skipSpace(bytes, end); scanner.findEnd(at) > 0; ) {
    const keyEnd = findStringEnd(bytes, at);
    const colon = skipSpace(bytes, keyEnd);
    if (bytes[at] !== bytes[keyEnd - 1] || bytes[colon] !== COLON) break;
    const value = skipSpace(bytes, colon + 1);
    const valueEnd = scanner.findEnd(value);
    if (valueEnd < 0 && bytes[value] === OPEN_ARRAY)
      return { text: closeAt(findCompleteItemsEnd(scanner, value), "]}"), openList: bytes.toString("utf8", at + 1, keyEnd - 1) };
    if (valueEnd < 0) break;
    end = valueEnd;
    const comma = skipSpace(bytes, end);
    if (bytes[comma] !== COMMA) break;
    at = skipSpace(bytes, comma + 1);
  }
  return { text: closeAt(end, "}"), openList: null };
}
