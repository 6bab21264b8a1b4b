import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buildFoldedColumns, buildPlainColumns } from "@/lib/view/timeline/columns";
import { buildGrid, findNewestRow } from "@/lib/view/timeline/grid";
import { findRun, type Outline } from "@/lib/view/timeline/outline";
import { drawn, printColumns, printRows, staircase } from "./drawn-view";

function folded(outline: Outline, pinned: number[] = []) {
  return buildGrid(outline, outline.lanes[0], buildFoldedColumns(outline, outline.lanes[0], new Set(pinned)));
}

describe("the plain grid", () => {
  const outline = drawn("--^-m", "+.XX ", " +xx.", "??   ", "   + ");
  const grid = buildGrid(outline, outline.lanes[0], buildPlainColumns(outline.lanes[0]));

  test("has a row for each block and a column for each request", () => {
    expect(printRows(outline, grid)).toEqual(["+.XX  thinking 1", " +xx. thinking 2", "??    thinking 3", "   +  thinking 4"]);
  });

  test("starts a new stretch where the model changes", () => {
    expect(grid.setups.map(({ first, last }) => [first, last])).toEqual([
      [0, 3],
      [4, 4],
    ]);
  });

  test("knows the newest row at a column", () => {
    expect([findNewestRow(grid, 2), findNewestRow(grid, 3)]).toEqual([2, 3]);
  });
});

describe("folding", () => {
  test("keeps the ends and the edit, and gathers the blocks of a fold into one row", () => {
    const outline = staircase(300, 199);
    const grid = folded(outline);
    expect(printColumns(grid)).toBe("1 2 3 [194] 198 199 200 201 202 [95] 298 299 300");
    expect(printRows(outline, grid)).toEqual([
      "+.....XXXXXXX thinking 1",
      " +....XXXXXXX thinking 2",
      "  +...XXXXXXX thinking 3",
      "   +..XXXXXXX thinking 4–197",
      "    +.XXXXXXX thinking 198",
      "     +XXXXXXX thinking 199",
      "      +...... thinking 200",
      "       +..... thinking 201",
      "        +.... thinking 202",
      "         +... thinking 203–297",
      "          +.. thinking 298",
      "           +. thinking 299",
    ]);
  });

  test("a pinned request splits its fold", () => {
    expect(printColumns(folded(staircase(30), [14]))).toBe("1 2 3 [11] 15 [12] 28 29 30");
  });

  test.each([
    ["a retry", "------------r------------", "+........................"],
    ["a block that starts to fail with no edit", "-------------------------", "+...........xxxxxxxxxxxxx"],
    ["a block that leaves", "-------------------------", "+...........             "],
    ["a prediction that turns into a report", "-------------------------", "xxxxxxxxxxxxXXXXXXXXXXXXX"],
    ["a change of model", "------------mmmmmmmmmmmmm", "+........................"],
  ])("never hides %s", (_, heads, block) => {
    expect(printColumns(folded(drawn(heads, block)))).toBe("1 2 3 [7] 11 12 13 14 15 [7] 23 24 25");
  });

  test("blocks of one fold that fare differently keep their own rows", () => {
    const outline = drawn("----------^-", "    +.......", "     +....XX", "      +...XX");
    expect(printRows(outline, folded(outline))).toEqual(["   +.... thinking 1", "   +..XX thinking 2–3"]);
  });

  test("every request is in one column, and every failure shows in the cell that covers it", () => {
    const stretches = fc.array(fc.tuple(fc.constantFrom(..." .xX!?"), fc.integer({ min: 1, max: 25 })), { maxLength: 4 });
    const block = fc
      .tuple(fc.nat(50), stretches)
      .map(([at, runs]) => `${" ".repeat(at)}+${runs.map(([sign, length]) => sign.repeat(length)).join("")}`.slice(0, 60));
    fc.assert(
      fc.property(fc.array(block, { maxLength: 5 }), (blocks) => {
        const outline = drawn("-".repeat(60), ...blocks);
        const grid = folded(outline);
        expect(grid.columns.flatMap((column) => column.requestIndexes)).toEqual(outline.lanes[0].requestIndexes);
        for (const [index, row] of outline.view.blocks.entries()) {
          for (const [requestIndex, column] of grid.columnOf) {
            const run = findRun(row, requestIndex);
            if (!run || run.verdict === "valid" || run.verdict === "unknown") continue;
            const cell = grid.rows[grid.rowOf.get(index)].spans.find(({ first, last }) => first <= column && column <= last);
            expect([cell?.run.verdict, cell?.run.reported]).toEqual([run.verdict, run.reported]);
          }
        }
      }),
      { seed: 1 },
    );
  });
});
