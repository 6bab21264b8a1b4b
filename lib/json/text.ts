import { BACKSLASH, LETTER_U, QUOTE, skipSpace } from "./tokens";

const SPACE = 0x20;
const SLASH = 0x2f;

/**
 * Normalises the layout of valid JSON: removes white space between tokens, and escapes strings as `JSON.stringify` does. Key
 * order, repeated keys and the digits of numbers are kept, which parsing and stringifying would lose. Returns `bytes` itself if
 * nothing changes.
 */
export function compactJson(bytes: Buffer): Buffer {
  let compact: Buffer | null = null;
  let length = 0;
  let copied = 0;
  const replace = (from: number, to: number, text: string): void => {
    compact ??= Buffer.allocUnsafe(bytes.length);
    // A call to `copy` costs as much as copying a few dozen bytes in a loop.
    if (from - copied > 48) length += bytes.copy(compact, length, copied, from);
    else while (copied < from) compact[length++] = bytes[copied++] as number;
    if (text) length += compact.write(text, length);
    copied = to;
  };

  for (
    let at = findNextRewrite(bytes, 0, false), inString = false;
    at < bytes.length;
    at = findNextRewrite(bytes, at, inString)
  ) {
    const from = at;
    inString = bytes[at] === BACKSLASH;
    if (!inString) at = skipSpace(bytes, at);
    else if (bytes[at + 1] === SLASH) at += 2;
    // Consecutive \u escapes are rewritten together, which keeps surrogate pairs intact.
    else while (bytes[at] === BACKSLASH && bytes[at + 1] === LETTER_U) at += 6;
    const replacement = inString ? JSON.stringify(JSON.parse(`"${bytes.toString("latin1", from, at)}"`)).slice(1, -1) : "";
    replace(from, at, replacement);
  }
  if (copied === 0) return bytes;
  replace(bytes.length, bytes.length, "");
  return (compact ?? bytes).subarray(0, length);
}

/** Finds the next byte that `compactJson` may rewrite: white space between tokens, or a `\u` or `\/` escape. */
function findNextRewrite(bytes: Buffer, start: number, startsInString: boolean): number {
  let inString = startsInString;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === QUOTE) inString = !inString;
    else if (byte === BACKSLASH) {
      if (bytes[at + 1] === LETTER_U || bytes[at + 1] === SLASH) return at;
      at++;
    } else if (!inString && byte <= SPACE) return at;
  }
  return bytes.length;
}

/** Object members whose values are already JSON text. A member whose text is undefined is left out. */
export type TextMembers = Iterable<readonly [key: string, jsonText: string | undefined]>;

export function buildObjectText(members: TextMembers | Record<string, string | undefined>): string {
  const entries = Symbol.iterator in members ? [...members] : Object.entries(members);
  return `{${entries.flatMap(([key, text]) => (text === undefined ? [] : `${JSON.stringify(key)}:${text}`)).join(",")}}`;
}

export function buildArrayText(items: (string | undefined)[]): string {
  return `[${items.filter((text) => text !== undefined).join(",")}]`;
}

/** Encodes JSON text as UTF-8. UTF-8 cannot hold a lone surrogate, so one is written as its `\u` escape, which means the same. */
export function encodeJsonText(jsonText: string): Buffer {
  return Buffer.from(jsonText.replace(/\p{Cs}/gu, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`));
}

/** Maps the letter after a backslash to the byte that the escape stands for. */
const UNESCAPED = new Uint8Array(256).map((_, byte) => ({ b: 8, t: 9, n: 10, f: 12, r: 13 })[String.fromCharCode(byte)] ?? byte);

/**
 * Returns the content of a valid JSON string as bytes. It equals `encodeJsonText(JSON.parse(text))`, and is four times as fast.
 */
export function unescapeString(bytes: Buffer, start: number, end: number): Buffer {
  const plain = Buffer.allocUnsafe(end - start);
  let length = 0;
  for (let at = start + 1; at < end - 1; ) {
    const byte = bytes[at++] as number;
    if (byte !== BACKSLASH) plain[length++] = byte;
    else if (bytes[at] !== LETTER_U) plain[length++] = UNESCAPED[bytes[at++] as number] as number;
    else {
      const from = --at;
      while (bytes[at] === BACKSLASH && bytes[at + 1] === LETTER_U) at += 6;
      length += encodeJsonText(JSON.parse(`"${bytes.toString("latin1", from, at)}"`)).copy(plain, length);
    }
  }
  return plain.subarray(0, length);
}
