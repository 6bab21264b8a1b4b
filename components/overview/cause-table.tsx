import Link from "next/link";
import type { ReactNode } from "react";
import { ChartFrame } from "@/components/charts/chart-frame";
import { StatusBadge } from "@/components/shell/status-badge";
import { Badge } from "@/components/ui/badge";
import { Prose } from "@/components/ui/code-block";
import { Table, Td, Th } from "@/components/ui/table";
import { isHarmful, type Severity, type Status } from "@/lib/base/vocabulary";
import { formatInteger } from "@/lib/base/words";
import { buildListHref, type ListParams, type ScopeParams } from "@/lib/client/list-params";
import type { CauseFigures, LossSums, Overview, RemainderFigures } from "@/lib/client/overview";
import { sumWaste } from "@/lib/cost/figures";
import { formatWaste } from "@/lib/view/cost-text";
import { buildCauseFormula, buildCauseTable } from "./cause-figures";
import { formatDay, formatEstimate } from "./figure-words";

const STATUS_BY_SEVERITY: Partial<Record<Severity, Status>> = { break: "broken", risk: "at_risk", loss: "reasoning_lost" };

const FIGURES = [
  ["Sessions", ""],
  ["Blocks lost", "max-lg:hidden"],
  ["Extra output", "max-lg:hidden"],
  ["Rewritten", "max-md:hidden"],
  ["Missed reads", "max-md:hidden"],
  ["Waste", "xl:pr-25"],
  ["First seen", "max-xl:hidden"],
  ["Last seen", "max-sm:hidden"],
] as const;

function TokenCells({ row }: { row: LossSums }): ReactNode {
  return (
    <>
      <Td numeric className="max-lg:hidden">
        {formatEstimate(row.extraOutputTokens)}
        {row.extraOutputTokensIfEnforced > 0 && (
          <div className="font-normal text-muted text-xs" title="Extra output tokens if the API enforced signatures">
            +{formatInteger(row.extraOutputTokensIfEnforced)} if enforced
          </div>
        )}
      </Td>
      <Td numeric className="max-md:hidden">
        {formatInteger(row.rewrittenTokens)}
      </Td>
      <Td numeric className="max-md:hidden">
        {formatEstimate(row.missedTokens)}
      </Td>
    </>
  );
}

interface CauseRowProps {
  row: CauseFigures | RemainderFigures;
  href: string;
  mostWaste: number;
}

function CauseRow({ row, href, mostWaste }: CauseRowProps): ReactNode {
  const status = "severity" in row ? STATUS_BY_SEVERITY[row.severity] : null;
  return (
    <tr className="hover:bg-page">
      <Td className="max-md:hidden">
        {status ? <StatusBadge status={status} /> : "severity" in row && <Badge>Cost only</Badge>}
      </Td>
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
      <TokenCells row={row} />
      <Td numeric>
        <div className="flex items-center justify-end gap-2 font-medium">
          {formatWaste(row)}
          <div aria-hidden className="h-1.5 w-20 rounded-sm bg-subtle max-xl:hidden">
            <div className="h-full rounded-sm bg-series-1" style={{ width: `${(100 * sumWaste(row)) / (mostWaste || 1)}%` }} />
          </div>
        </div>
      </Td>
      <Td numeric className="text-muted max-xl:hidden">
        {formatDay(row.firstSeen)}
      </Td>
      <Td numeric className="text-muted max-sm:hidden">
        {formatDay(row.lastSeen)}
      </Td>
    </tr>
  );
}

/** Sessions and blocks have no total here, because one session or block can count under several causes. */
function TotalRow({ totals }: Pick<Overview, "totals">): ReactNode {
  return (
    <tr className="border-line-strong border-t font-medium">
      <td className="max-md:hidden" />
      <th scope="row" className="px-3 py-1.5 text-left font-medium">
        Total
      </th>
      <td />
      <td className="max-lg:hidden" />
      <TokenCells row={totals} />
      <Td numeric className="xl:pr-25">
        {formatWaste(totals)}
      </Td>
      <td className="max-xl:hidden" />
      <td className="max-sm:hidden" />
    </tr>
  );
}

/** A fault between conversations shows mostly in lone requests, which the list hides by default. */
function toListFilter(row: CauseRowProps["row"]): Partial<ListParams> {
  if ("reason" in row) return { reason: row.reason, sideCalls: "show" };
  const cause = row.fingerprint;
  return isHarmful(row) ? { cause } : { cause, sideCalls: "show" };
}

export function CauseTable({ overview, scope }: { overview: Overview; scope: ScopeParams }): ReactNode {
  const { causes, remainder, totals } = overview;
  const rows = [...causes, ...remainder];
  const mostWaste = Math.max(...rows.map(sumWaste));
  const buildHref = (row: CauseRowProps["row"] | undefined): string =>
    buildListHref({ ...scope, ...(row && toListFilter(row)), sort: "cost" });
  return (
    <ChartFrame
      title="Causes, costliest first"
      description="Each kind of edit or cache fault is one row, however many sessions have it. Waste is the price of three kinds of token: extra output, cache rewrites and missed cache reads. ≈ marks an estimate."
      formula={buildCauseFormula(overview)}
      table={buildCauseTable(overview)}
      rowHref={(index) => buildHref(rows[index])}
      csvName="causes"
    >
      {rows.length === 0 ? (
        <p className="py-4 text-center text-muted">These logs show nothing that lost a thinking block or wasted the cache.</p>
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
            {causes.map((row) => (
              <CauseRow key={row.fingerprint} row={row} href={buildHref(row)} mostWaste={mostWaste} />
            ))}
          </tbody>
          {remainder.length > 0 && (
            <tbody>
              <tr className="bg-page">
                <th scope="rowgroup" colSpan={FIGURES.length + 2} className="px-3 py-1 text-left font-medium text-muted text-xs">
                  Cache rewrites that no edit or cache fault explains
                </th>
              </tr>
              {remainder.map((row) => (
                <CauseRow key={row.reason} row={row} href={buildHref(row)} mostWaste={mostWaste} />
              ))}
            </tbody>
          )}
          <tfoot>
            <TotalRow totals={totals} />
          </tfoot>
        </Table>
      )}
    </ChartFrame>
  );
}
