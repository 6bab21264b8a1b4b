import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buildEffortBars, buildOutputBars } from "@/lib/view/cost-series";
import { buildOverviewBuckets } from "@/lib/view/timeline/overview";
import { buildTokenBars } from "@/lib/view/timeline/tokens";
import { getDrawnRange, getOffsetToShow } from "@/lib/view/timeline/viewport";
import { drawn, staircase } from "./drawn-view";

describe("the viewport", () => {
  test("draws every cell in sight, and no more than a fixed margin around them", () => {
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 100_000 }), fc.nat(), fc.integer({ min: 1, max: 3000 }), (count, scroll, length) => {
        const offset = scroll % Math.max(1, count * 26 - length);
        const { first, last } = getDrawnRange({ offset, length, cell: 26, count });
        expect(first).toBeLessThanOrEqual(Math.floor(offset / 26));
        expect(last).toBeGreaterThanOrEqual(Math.min(count - 1, Math.floor((offset + length) / 26)));
        expect(last - first).toBeLessThan(length / 26 + 20);
      }),
      { seed: 1 },
    );
  });

  test("stays for a cell in sight, nudges for its neighbour and jumps for one far off", () => {
    const axis = { offset: 100, length: 110, cell: 10, count: 100 };
    expect([15, 21, 9, 50].map((index) => getOffsetToShow(axis, index, 0.5))).toEqual([100, 110, 90, 450]);
  });
});

describe("the overview strip", () => {
  test("keeps one break among a thousand requests, and leads to it", () => {
    const outline = staircase(1000, 613);
    const buckets = buildOverviewBuckets(outline, outline.lanes[0], 5);
    expect(buckets.map(({ level }) => level)).toEqual(["fine", "fine", "fine", "break", "aftermath"]);
    expect(buckets[3].requestIndex).toBe(613);
  });

  test("does not show what is unknown or at risk as fine", () => {
    const outline = drawn("----", "+?!.");
    expect(buildOverviewBuckets(outline, outline.lanes[0], 9).map(({ level }) => level)).toEqual([
      "fine",
      "unknown",
      "aftermath",
      "fine",
    ]);
  });
});

describe("bars", () => {
  const turns = [100, 300, undefined, 50].map((outputTokens, index) => ({ turn: index + 1, requestIndex: index, outputTokens }));

  test("a fold shows the mean of its logged turns, and a turn without usage has no bar", () => {
    const columns = [{ requestIndexes: [0, 1, 2] }, { requestIndexes: [2] }];
    expect(buildTokenBars({ requests: turns }, columns, "output")).toEqual({
      bars: [{ parts: [{ part: "output", tokens: 200 }] }, null],
      most: 200,
    });
  });

  test("a loss marks the bar that it is averaged into", () => {
    expect(buildOutputBars(turns.with(1, { ...turns[1], loss: "paid" }), 2).bars).toEqual([
      { turns: "1–2", requestIndex: 1, paid: 200 },
      { turns: "3–4", requestIndex: 2, clean: 50 },
    ]);
  });

  test("an effort level sums its models, and one that was not used has no figure", () => {
    const row = { effort: "high", turns: 2, extraOutputTokens: 10, extraOutputTokensIfEnforced: 0 };
    expect(buildEffortBars([row, row]).map(({ paid }) => paid)).toEqual([null, null, 20, null, null]);
  });
});
