import { expect, it } from "vitest";
import { formatCsv } from "@/components/charts/chart-table";
import { formatPercent } from "@/components/overview/figure-words";
import { formatWaste } from "@/lib/view/cost-text";

it("keeps text from a log as text in a CSV file, and numbers as numbers", async () => {
  const rows = [
    ["=SUM(A1:A9)", -5],
    ['a, "b"', 0.25],
    ["@model", null],
  ];
  const csv = await formatCsv({ columns: ["Model", "Tokens"], rows });
  expect(csv).toBe('\uFEFFModel,Tokens\n\'=SUM(A1:A9),-5\n"a, ""b""",0.25\n\'@model,\n');
});

it.each([
  [0, 8, "0%"],
  [1, 1000, "under 1%"],
  [1, 3, "33%"],
  [999, 1000, "over 99%"],
  [8, 8, "100%"],
])("gives %i of %i as %s", (part, total, text) => {
  expect(formatPercent(part, total)).toBe(text);
});

it.each([
  [{ extraOutputTokens: 0, extraOutputUsd: 0, rewriteUsd: 0.5, unpriced: 0 }, "$0.50"],
  [{ extraOutputTokens: 900, extraOutputUsd: 0.25, rewriteUsd: 0.5, unpriced: 0 }, "≈ $0.75"],
  [{ extraOutputTokens: 900, extraOutputUsd: 0.25, rewriteUsd: 0, unpriced: 2 }, "≈ $0.25 + unpriced"],
  [{ extraOutputTokens: 900, extraOutputUsd: 0, rewriteUsd: 0, unpriced: 1 }, "unpriced"],
  [{ extraOutputTokens: 0, extraOutputUsd: 0, rewriteUsd: 0.5, missedTokens: 700, missedUsd: 0.1, unpriced: 0 }, "≈ $0.60"],
])("marks estimates and missing prices: %j", (waste, text) => {
  expect(formatWaste({ missedTokens: 0, missedUsd: 0, ...waste })).toBe(text);
});
