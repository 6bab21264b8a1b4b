import fc from "fast-check";
import { expect, test } from "vitest";
import { translateRepr } from "@/lib/import/translations/python-repr";
import { reprOfBlock } from "@/test/support/writers/openinference";

test.each([
  [String.raw`A(x='It\'s "so"\n\\n \x07\u2028\U000e0001 é😀')`, { x: 'It\'s "so"\n\\n \x07\u2028\u{e0001} é😀' }],
  [`A(x="it's", y=None, z=[True, False, -1.5, 1e-07])`, { x: "it's", y: null, z: [true, false, -1.5, 1e-7] }],
  ["ParsedTextBlock[NoneType](items=[B(a={'k': {}, '': []}), C()])", { items: [{ a: { k: {}, "": [] } }, {}] }],
  ["A(x='B(y=1), z=2')", { x: "B(y=1), z=2" }],
])("%s is read", (text, value) => {
  expect(JSON.parse(translateRepr(text))).toEqual(value);
});

test("a large number keeps its digits", () => {
  expect(translateRepr("A(n=12345678901234567890)")).toBe('{"n":12345678901234567890}');
});

test.each([
  "Hello",
  "A(x='cut",
  "A(x=1",
  "A(x=1) and more",
  "A(x=nan)",
  "A(x=007)",
  "A(x={1: 2})",
  "A(at=datetime.datetime(2026, 1, 1))",
  `A(x=${"[".repeat(100_000)})`,
])("text that is not wholly an object of JSON values gives nothing (%#)", (text) => {
  expect(translateRepr(text)).toBeNull();
});

test("any tool input survives", () => {
  const property = fc.property(fc.jsonValue(), (input) => {
    const block = { type: "tool_use", input };
    expect(JSON.stringify(JSON.parse(translateRepr(reprOfBlock(block))))).toBe(JSON.stringify(block));
  });
  fc.assert(property, { seed: 20261229 });
});
