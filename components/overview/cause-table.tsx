import Link from "next/link";
import type { ReactNode } from "react";
import { ChartFrame } from "@/components/charts/chart-frame";
import type { ChartTable } from "@/components/charts/chart-table";
import { StatusBadge } from "@/components/shell/status-badge";
import { Prose } from "@/components/ui/code-block";
import { Table, Td, Th } from "@/components/ui/table";
import type { Severity, Status } from "@/lib/base/vocabulary";
import { formatDollars, formatInteger } from "@/lib/base/words";
import { buildListHref, type ScopeParams } from "@/lib/client/list-params";
import type { CauseFigures } from "@/lib/client/overview";
import type { Formula } from "@/lib/cost/figures";
import { formatWaste } from "@/lib/view/cost-text";
import { formatDay, formatEstimate } from "./figure-words";

const STATUS_BY_SEVERITY: Partial<Record<Severity, Status>> = { break: "broken", risk: "at_risk", loss: "reasoning_lost" };

const FIGURES = [
  ["Sessions", ""],
  ["Blocks lost", "max-lg:hidden"],
  ["Extra output tokens", "max-md:hidden"],
  ["Rewritten tokens", "max-lg:hidden"],
  ["Waste", "xl:pr-25"],
  ["First seen", "max-sm:hidden"],
  ["Last seen", "max-sm:hidden"],
] as const;

const sumWaste = ({ extraOutputUsd, rewriteUsd }: CauseFigures): number => extraOutputUsd + rewriteUsd;

const formatExactUsd = (usd: number): string => `$${usd.toFixed(4)}`;

function buildFormula(causes: CauseFigures[]): Formula {
  return {
    expression: "waste = estimated extra output in dollars + cache rewrites in dollars, each summed over the cause's sessions",
    inputs: causes.map((row) => ({
      label: row.label,
      value: `${formatExactUsd(row.extraOutputUsd)} + ${formatExactUsd(row.rewriteUsd)} = ${formatExactUsd(sumWaste(row))}`,
    })),
    caveats: [
      "Waste adds an estimate to a measured figure, in order to rank causes. Both are part of what was billed.",
      "Tokens of a model with no known price are counted, but add no dollars. Each session's Cost tab shows how its part is calculated.",
    ],
  };
}

function buildTable(causes: CauseFigures[]): ChartTable {
  const blocks = ["Blocks lost", "Blocks at risk"];
  const counts = ["Sessions", ...blocks, "Extra output tokens (estimate)", "If enforced (estimate)", "Rewritten tokens"];
  const usd = ["Extra output USD (estimate)", "Rewrites USD"];
  return {
    columns: ["Cause", "Fingerprint", "Severity", ...counts, ...usd, "Sessions with unpriced tokens", "First seen", "Last seen"],
    formats: Object.fromEntries(usd.map((column) => [column, formatDollars])),
    rows: causes.map((row) => [
      ...[row.label, row.fingerprint, row.severity, row.sessions, row.blocksLost, row.blocksAtRisk],
      ...[row.extraOutputTokens, row.extraOutputTokensIfEnforced, row.rewrittenTokens],
      ...[row.extraOutputUsd, row.rewriteUsd].map((sum) => (sum === 0 && row.unpriced > 0 ? null : sum)),
      ...[row.unpriced, row.firstSeen, row.lastSeen],
    ]),
  };
}

function CauseRow({ row, href, mostWaste }: { row: CauseFigures; href: string; mostWaste: number }): ReactNode {
  const status = STATUS_BY_SEVERITY[row.severity];
  return (
    <tr className="hover:bg-page">
      <Td className="max-md:hidden">{status && <StatusBadge status={status} />}</Td>
      <Td>
        <Link href={href} className="font-medium hover:text-accent hover:underline">
          <Prose text={row.label} />
        </Link>
      </Td>
      <Td numeric>
        <Link href={href} className="link inline-block min-w-6">
          {formatInteger(row.sessions)}
        </Link>
      </Td>
      <Td numeric className="max-lg:hidden">
        {formatInteger(row.blocksLost)}
        {row.blocksAtRisk > 0 && <div className="text-muted text-xs">{formatInteger(row.blocksAtRisk)} at risk</div>}
      </Td>
      <Td numeric className="max-md:hidden">
        {formatEstimate(row.extraOutputTokens)}
        {row.extraOutputTokensIfEnforced > 0 && (
          <div className="text-muted text-xs" title="Extra output tokens if the API enforced signatures">
            +{formatInteger(row.extraOutputTokensIfEnforced)} if enforced
          </div>
        )}
      </Td>
      <Td numeric className="max-lg:hidden">
        {formatInteger(row.rewrittenTokens)}
      </Td>
      <Td numeric>
        <div className="flex items-center justify-end gap-2 font-medium">
          {formatWaste(row)}
          <div aria-hidden className="h-1.5 w-20 rounded-sm bg-subtle max-xl:hidden">
            <div className="h-full rounded-sm bg-series-1" style={{ width: `${(100 * sumWaste(row)) / (mostWaste || 1)}%` }} />
          </div>
        </div>
      </Td>
      <Td numeric className="text-muted max-sm:hidden">
        {formatDay(row.firstSeen)}
      </Td>
      <Td numeric className="text-muted max-sm:hidden">
        {formatDay(row.lastSeen)}
      </Td>
    </tr>
  );
}

export function CauseTable({ causes, scope }: { causes: CauseFigures[]; scope: ScopeParams }): ReactNode {
  const buildHref = (index: number): string => buildListHref({ ...scope, cause: causes[index]?.fingerprint, sort: "cost" });
  const mostWaste = Math.max(...causes.map(sumWaste));
  return (
    <ChartFrame
      title="Causes, costliest first"
      description="Each kind of edit is one row, however many sessions have it. Waste is estimated extra output plus measured cache rewrites."
      formula={buildFormula(causes)}
      table={buildTable(causes)}
      rowHref={buildHref}
      csvName="causes"
    >
      {causes.length === 0 ? (
        <p className="py-4 text-center text-muted">These logs show nothing that broke or lost a thinking block.</p>
      ) : (
        <Table label="Causes" className="-mx-3 -mb-3">
          <thead>
            <tr>
              <Th className="max-md:hidden">At worst</Th>
              <Th className="w-full">Cause</Th>
              {FIGURES.map(([name, className]) => (
                <Th key={name} numeric className={className}>
                  {name}
                </Th>
              ))}
            </tr>
          </thead>
          <tbody>
            {causes.map((row, index) => (
              <CauseRow key={row.fingerprint} row={row} href={buildHref(index)} mostWaste={mostWaste} />
            ))}
          </tbody>
        </Table>
      )}
    </ChartFrame>
  );
}
