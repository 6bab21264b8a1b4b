import { findCommonEnds } from "@/lib/base/common-ends";
import { formatCount } from "@/lib/base/words";
import type { Segment } from "./word-diff";

const END_LENGTH = 8;

/** A signature is long and opaque, so only its two ends are shown. They are enough to tell it from another. */
const keepEnds = (text: string): string =>
  text.length > 3 * END_LENGTH ? `${text.slice(0, END_LENGTH)}…${text.slice(-END_LENGTH)}` : text;
const formatLength = (signature: string): string =>
  signature === "" ? "(empty)" : `(${formatCount(signature.length, "character")})`;

export const abbreviateSignature = (signature: string): string => `${keepEnds(signature)} ${formatLength(signature)}`.trimStart();

type Piece = [kind: "same" | "removed" | "added", text: string];

function splitIntoPieces(before: string, after: string): Piece[] {
  const wasShortened = before.length > after.length;
  const kind = wasShortened ? "removed" : "added";
  const longer = wasShortened ? before : after;
  const shorter = wasShortened ? after : before;
  const start = longer.indexOf(shorter);
  if (start >= 0) {
    return [
      [kind, longer.slice(0, start)],
      ["same", shorter],
      [kind, longer.slice(start + shorter.length)],
    ];
  }
  // Unrelated signatures also share a few characters at each end, so common ends count only if they are most of the signature.
  const common = findCommonEnds(before, after);
  const { head, tail } = common.head + common.tail > shorter.length / 2 ? common : { head: 0, tail: 0 };
  return [
    ["same", before.slice(0, head)],
    ["removed", before.slice(head, before.length - tail)],
    ["added", after.slice(head, after.length - tail)],
    ["same", before.slice(before.length - tail)],
  ];
}

/** Abbreviates each piece separately, so that the piece that was cut off, appended or scrubbed always stays visible. */
export function diffSignatures(before: string, after: string): Segment[] {
  const oldLength = formatLength(before);
  const newLength = formatLength(after);
  const parts = splitIntoPieces(before, after).map(([kind, text]): Piece => [kind, keepEnds(text)]);
  const lengths: Piece[] =
    oldLength === newLength
      ? [["same", ` ${oldLength}`]]
      : [
          ["same", " "],
          ["removed", oldLength],
          ["added", newLength],
        ];
  return [...parts, ...lengths].flatMap(([kind, text]) => (text === "" ? [] : { kind, text }));
}
