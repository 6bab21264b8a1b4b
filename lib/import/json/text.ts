import { BACKSLASH, isSpace, LETTER_U, QUOTE } from "./tokens";

const SLASH = 0x2f;

/**
 * Valid JSON without its layout: no space between tokens, and strings escaped as JSON.stringify does it. Key order,
 * repeated keys and the digits of numbers stay, which a parse and stringify would lose.
 */
export function compactText(bytes: Buffer, start: number, end: number): string {
  let compact: Buffer | null = null;
  let length = 0;
  let copied = start;
  const replace = (from: number, to: number, text: string): void => {
    compact ??= Buffer.allocUnsafe(end - start);
    length += bytes.copy(compact, length, copied, from);
    if (text) length += compact.write(text, length);
    copied = to;
  };
  for (let at = start; at < end; at++) {
    const from = at;
    if (bytes[at] === QUOTE) {
      for (at++; bytes[at] !== QUOTE; at++) {
        if (bytes[at] !== BACKSLASH) continue;
        const escapes = at++;
        if (bytes[at] !== LETTER_U && bytes[at] !== SLASH) continue;
        // A run of \u escapes is respelled as one, which keeps surrogate pairs together.
        if (bytes[at] === LETTER_U) for (at += 4; bytes[at + 1] === BACKSLASH && bytes[at + 2] === LETTER_U; ) at += 6;
        replace(escapes, at + 1, JSON.stringify(JSON.parse(`"${bytes.toString("latin1", escapes, at + 1)}"`)).slice(1, -1));
      }
    } else if (isSpace(bytes[at])) {
      while (isSpace(bytes[at + 1])) at++;
      replace(from, at + 1, "");
    }
  }
  if (copied === start) return bytes.toString("utf8", start, end);
  replace(end, end, "");
  return (compact ?? bytes).toString("utf8", 0, length);
}

/** Members whose values are JSON text already. One that is undefined is left out. */
export type TextMembers = Iterable<readonly [key: string, jsonText: string | undefined]>;

export function objectText(members: TextMembers | Record<string, string | undefined>): string {
  const entries = Symbol.iterator in members ? [...members] : Object.entries(members);
  return `{${entries.flatMap(([key, text]) => (text === undefined ? [] : `${JSON.stringify(key)}:${text}`)).join(",")}}`;
}

export function arrayText(items: (string | undefined)[]): string {
  return `[${items.filter((text) => text !== undefined).join(",")}]`;
}

/** UTF-8 cannot hold a lone surrogate. In JSON text one can stand only inside a string, where its escape means the same. */
export function jsonBytes(jsonText: string): Buffer {
  return Buffer.from(jsonText.replace(/\p{Cs}/gu, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`));
}
