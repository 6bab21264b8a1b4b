import fc from "fast-check";
import { expect, test } from "vitest";
import { readValueAt, ValueTable } from "@/lib/base/value-table";

test("every value comes back as its JSON would", () => {
  const property = fc.property(fc.array(fc.jsonValue({ stringUnit: "binary" })), (values) => {
    const table = new ValueTable();
    const positions = values.map((value) => table.add(value));
    const entries = JSON.parse(table.serialise());
    expect(JSON.stringify(positions.map((position) => readValueAt(entries, position)))).toBe(JSON.stringify(values));
  });
  fc.assert(property, { seed: 7 });
});

test("a part that recurs is stored once", () => {
  const table = new ValueTable();
  for (const turn of [1, 2, 3]) table.add({ turn, history: [{ text: "the same" }], absent: undefined });
  expect(table.serialise().match(/the same|absent/g)).toEqual(["the same"]);
});
