import type { ChartTable } from "@/components/charts/chart-table";
import { formatDollars } from "@/lib/base/words";
import type { CauseFigures, LossSums, Overview, RemainderFigures } from "@/lib/client/overview";
import { type Formula, sumWaste } from "@/lib/cost/figures";

/** The formula and the table of figures behind the overview's causes. */

type Rows = Pick<Overview, "causes" | "remainder" | "totals">;

const formatExactUsd = (usd: number): string => `$${usd.toFixed(4)}`;

function showSum(label: string, row: LossSums): Formula["inputs"][number] {
  const parts = [row.extraOutputUsd, row.rewriteUsd, row.missedUsd].map(formatExactUsd);
  return { label, value: `${parts.join(" + ")} = ${formatExactUsd(sumWaste(row))}` };
}

export function buildCauseFormula({ causes, remainder, totals }: Rows): Formula {
  return {
    expression:
      "waste = estimated extra output + cache rewrites + estimated missed cache reads, each in dollars and summed over the row's sessions",
    inputs: [...[...causes, ...remainder].map((row) => showSum(row.label, row)), showSum("Total", totals)],
    caveats: [
      "Waste adds two estimates to a measured figure, in order to rank causes. All three are part of what was billed.",
      "A rewrite had been cached and was written again. A missed read was never cached, and a better marker would have read it.",
      "Tokens of a model with no known price are counted, but add no dollars. Each session's Cost tab shows how its part is calculated.",
    ],
  };
}

const COUNTS = [
  "Sessions",
  "Blocks lost",
  "Blocks at risk",
  "Extra output tokens (estimate)",
  "If enforced (estimate)",
  "Rewritten tokens",
  "Missed read tokens (estimate)",
];
const DOLLARS = ["Extra output USD (estimate)", "Rewrites USD", "Missed reads USD (estimate)"];

function listFigures(row: CauseFigures | RemainderFigures): ChartTable["rows"][number] {
  return [
    ...[row.sessions, row.blocksLost, row.blocksAtRisk],
    ...[row.extraOutputTokens, row.extraOutputTokensIfEnforced, row.rewrittenTokens, row.missedTokens],
    ...[row.extraOutputUsd, row.rewriteUsd, row.missedUsd].map((sum) => (sum === 0 && row.unpriced > 0 ? null : sum)),
    ...[row.unpriced, row.firstSeen, row.lastSeen],
  ];
}

/** The causes come first, and then the remainder, which has no severity. */
export function buildCauseTable({ causes, remainder }: Rows): ChartTable {
  return {
    columns: [
      "Cause",
      "Fingerprint",
      "Severity",
      ...COUNTS,
      ...DOLLARS,
      "Sessions with unpriced tokens",
      "First seen",
      "Last seen",
    ],
    formats: Object.fromEntries(DOLLARS.map((column) => [column, formatDollars])),
    rows: [
      ...causes.map((row) => [row.label, row.fingerprint, row.severity, ...listFigures(row)]),
      ...remainder.map((row) => [row.label, row.reason, null, ...listFigures(row)]),
    ],
  };
}
