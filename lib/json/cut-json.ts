import { type JsonContext, Scanner } from "./scanner";
import { COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, skipSpace, stringEnd } from "./tokens";

/** Valid JSON made of the start of a longer text. */
export interface WholeStart {
  text: string;
  /** For an object: the member in whose list the text ends. That list has its whole items, and no later member is there. */
  openList: string | null;
}

/** Where the last whole item of the list at `start` ends. */
function wholeItemsEnd(scanner: Scanner, start: number): number {
  const { bytes } = scanner;
  let end = start + 1;
  for (let at = end; ; ) {
    const next = scanner.endOf(skipSpace(bytes, at));
    if (next < 0) return end;
    end = next;
    at = skipSpace(bytes, next) + 1;
    if (bytes[at - 1] !== COMMA) return end;
  }
}

/** What is whole of a list or object that a limit on length cut off: its items, or its members and the items of the last. */
export function wholeStart(bytes: Buffer, context: JsonContext): WholeStart | null {
  const scanner = new Scanner(bytes, context);
  const start = skipSpace(bytes, 0);
  const upTo = (end: number, closing: string): string => bytes.toString("utf8", 0, end) + closing;
  if (bytes[start] === OPEN_ARRAY) return { text: upTo(wholeItemsEnd(scanner, start), "]"), openList: null };
  if (bytes[start] !== OPEN_OBJECT) return null;

  let end = start + 1;
  for (let at = skipSpace(bytes, end); scanner.endOf(at) > 0; ) {
    const keyEnd = stringEnd(bytes, at);
    const colon = skipSpace(bytes, keyEnd);
    if (bytes[at] !== bytes[keyEnd - 1] || bytes[colon] !== COLON) break;
    const value = skipSpace(bytes, colon + 1);
    const valueEnd = scanner.endOf(value);
    if (valueEnd < 0 && bytes[value] === OPEN_ARRAY)
      return { text: upTo(wholeItemsEnd(scanner, value), "]}"), openList: bytes.toString("utf8", at + 1, keyEnd - 1) };
    if (valueEnd < 0) break;
    end = valueEnd;
    const comma = skipSpace(bytes, end);
    if (bytes[comma] !== COMMA) break;
    at = skipSpace(bytes, comma + 1);
  }
  return { text: upTo(end, "}"), openList: null };
}
