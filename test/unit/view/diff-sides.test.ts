import fc from "fast-check";
import { expect, test } from "vitest";
import { pickSideSegments, splitAtInvisibles } from "@/lib/view/diff-sides";

const shown = (text: string) =>
  splitAtInvisibles(text, "blanks")
    .map((piece) => piece.sign ?? piece.text)
    .join("");

test.each([
  ["two words", "two words"],
  ["two  spaces ", "two··spaces·"],
  ["a\r\n\tb", "a‹U+000D›↵→b"],
  ["no\u00a0break\u200b\u202e", "no‹U+00A0›break‹U+200B›‹U+202E›"],
  ["check\ufe0f\u3164", "check‹U+FE0F›‹U+3164›"],
  ["😀\ud83d", "😀‹U+D83D›"],
])("%j reads as %s", (text, expected) => {
  expect(shown(text)).toBe(expected);
});

test("no character is lost, and the number of pieces is bounded", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..." \n\ta😀\u200b"), maxLength: 3000, size: "max" }), (text) => {
      const pieces = splitAtInvisibles(text, "blanks");
      expect(pieces.map((piece) => piece.text).join("")).toBe(text);
      expect(pieces.length).toBeLessThanOrEqual(601);
    }),
    { seed: 1 },
  );
});

test("a cut goes with the text that it shortens, and a closing one with both sides", () => {
  const [same, removed, added] = ["same", "removed", "added"].map((kind) => ({ kind, text: kind }));
  const [inner, closing] = [1, 2].map((omitted) => ({ kind: "cut", omitted }));
  const segments = [same, removed, inner, removed, added, closing];
  expect(pickSideSegments(segments, "removed")).toEqual([same, removed, inner, removed, closing]);
  expect(pickSideSegments(segments, "added")).toEqual([same, added, closing]);
});
