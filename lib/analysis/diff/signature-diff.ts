import { counted } from "@/lib/base/words";
import { commonEnds } from "./change";
import type { Segment } from "./word-diff";

const END_LENGTH = 8;

/** A signature is opaque and long. Its ends tell it from another. */
const keepEnds = (text: string): string =>
  text.length > 3 * END_LENGTH ? `${text.slice(0, END_LENGTH)}…${text.slice(-END_LENGTH)}` : text;
const formatLength = (signature: string): string =>
  signature === "" ? "(empty)" : `(${counted(signature.length, "character")})`;

export const abbreviateSignature = (signature: string): string => `${keepEnds(signature)} ${formatLength(signature)}`.trimStart();

type Piece = [kind: "same" | "removed" | "added", text: string];

function splitIntoPieces(before: string, after: string): Piece[] {
  const [kind, longer, shorter] =
    before.length > after.length ? (["removed", before, after] as const) : (["added", after, before] as const);
  const at = longer.indexOf(shorter);
  if (at >= 0) {
    return [
      [kind, longer.slice(0, at)],
      ["same", shorter],
      [kind, longer.slice(at + shorter.length)],
    ];
  }
  // Unrelated signatures begin and end alike too, which says nothing.
  const common = commonEnds(before, after);
  const { head, tail } = common.head + common.tail > shorter.length / 2 ? common : { head: 0, tail: 0 };
  return [
    ["same", before.slice(0, head)],
    ["removed", before.slice(head, before.length - tail)],
    ["added", after.slice(head, after.length - tail)],
    ["same", before.slice(before.length - tail)],
  ];
}

/** Shortens each part by itself, so that what was cut off, joined on or scrubbed is never the part that is left out. */
export function diffSignatures(before: string, after: string): Segment[] {
  const [was, now] = [formatLength(before), formatLength(after)];
  const parts = splitIntoPieces(before, after).map(([kind, text]): Piece => [kind, keepEnds(text)]);
  const lengths: Piece[] =
    was === now
      ? [["same", ` ${was}`]]
      : [
          ["same", " "],
          ["removed", was],
          ["added", now],
        ];
  return [...parts, ...lengths].flatMap(([kind, text]) => (text === "" ? [] : { kind, text }));
}
