import { counted } from "@/lib/base/words";
import { commonEnds } from "./change";
import type { Segment } from "./word-diff";

const END = 8;

/** A signature is opaque and long. Its ends tell it from another. */
const ends = (text: string): string => (text.length > 3 * END ? `${text.slice(0, END)}…${text.slice(-END)}` : text);
const lengthOf = (signature: string): string => (signature === "" ? "(empty)" : `(${counted(signature.length, "character")})`);

export const shortSignature = (signature: string): string => `${ends(signature)} ${lengthOf(signature)}`.trimStart();

type Part = [kind: "same" | "removed" | "added", text: string];

function partsOf(before: string, after: string): Part[] {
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
export function signatureDiff(before: string, after: string): Segment[] {
  const [was, now] = [lengthOf(before), lengthOf(after)];
  const parts = partsOf(before, after).map(([kind, text]): Part => [kind, ends(text)]);
  const lengths: Part[] =
    was === now
      ? [["same", ` ${was}`]]
      : [
          ["same", " "],
          ["removed", was],
          ["added", now],
        ];
  return [...parts, ...lengths].flatMap(([kind, text]) => (text === "" ? [] : { kind, text }));
}
