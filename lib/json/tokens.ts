/** Finds JSON tokens in bytes. Each `find…End` function returns the offset just after the token, or one of these two codes. */

/** The bytes are not JSON. */
export const INVALID = -1;
/** The buffer ends inside the token, so more bytes are needed. */
export const INCOMPLETE = -2;

export const NEWLINE = 0x0a;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const LETTER_U = 0x75;

function makeByteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) set[byte] = 1;
  return set;
}

/** The bytes that interrupt a string: a quote, a backslash, or a control character, which JSON forbids there. */
const STRING_STOPS = makeByteSet('"\\').fill(1, 0, 0x20);
const SHORT_ESCAPES = makeByteSet('"\\/bfnrt');
const HEX_DIGITS = makeByteSet("0123456789abcdefABCDEF");
const WORD_BYTES = makeByteSet("0123456789+-.Eaeflnrstu");
export const JSON_WORD = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === NEWLINE || byte === 0x0d || byte === 0x09;
}

export function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && isSpace(bytes[at])) at++;
  return at;
}

/** Finds the end of a string whose opening quote is at `start`. */
export function findStringEnd(bytes: Buffer, start: number): number {
  const length = bytes.length;
  for (let at = start + 1; at < length; at++) {
    const byte = bytes[at] as number;
    // A table lookup is one branch that the CPU predicts well. Comparing byte ranges is mispredicted constantly on real text.
    if (STRING_STOPS[byte] === 0) continue;
    if (byte === QUOTE) return at + 1;
    if (byte !== BACKSLASH) return INVALID;
    if (++at === length) break;
    if (SHORT_ESCAPES[bytes[at] as number]) continue;
    if (bytes[at] !== LETTER_U) return INVALID;
    for (let digits = 0; digits < 4; digits++) {
      if (++at === length) return INCOMPLETE;
      if (!HEX_DIGITS[bytes[at] as number]) return INVALID;
    }
  }
  return INCOMPLETE;
}

/**
 * Finds the end of a number, `true`, `false` or `null`. At the end of the buffer it returns `INCOMPLETE`, as digits may follow.
 */
export function findWordEnd(bytes: Buffer, start: number): number {
  let end = start;
  while (end < bytes.length && WORD_BYTES[bytes[end] as number]) end++;
  if (end === bytes.length) return INCOMPLETE;
  return JSON_WORD.test(bytes.toString("latin1", start, end)) ? end : INVALID;
}

/** Whether the bytes from `start` to `end` are this ASCII text. */
export function isTextAt(bytes: Buffer, start: number, end: number, text: string): boolean {
  if (end - start !== text.length) return false;
  for (let index = 0; index < text.length; index++) if (bytes[start + index] !== text.charCodeAt(index)) return false;
  return true;
}
