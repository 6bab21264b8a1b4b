/**
 * Code scanning knows an alert again by its rule, its file and `primaryLocationLineHash`. GitHub's upload action computes that
 * hash too, and warns about every result whose value differs from its own. So this is the same function: a polynomial over the 100
 * characters from the line's start, without spaces and tabs, followed by how many lines up to this one have those characters.
 */

const WINDOW = 100;
const BASE = 37n;
const END_OF_FILE = "\uffff";

/** Returns a value such as `54703d4cd895b18:1`, or null if the text has no such line. `line` counts from 1. */
export function computeLineHash(text: string, line: number): string | null {
  const compact = text.replace(/\r\n?/g, "\n").replace(/[ \t]/g, "") + END_OF_FILE;
  const starts = [0, ...Array.from(compact.matchAll(/\n/g), ({ index }) => index + 1)];
  const windows = starts.slice(0, line).map((start) => compact.slice(start, start + WINDOW));
  const window = windows[line - 1];
  if (window === undefined) return null;
  let hash = 0n;
  for (const unit of window.padEnd(WINDOW, "\0").split("")) hash = BigInt.asUintN(64, hash * BASE + BigInt(unit.charCodeAt(0)));
  return `${hash.toString(16)}:${windows.filter((other) => other === window).length}`;
}
