import Link from "next/link";
import type { ReactNode } from "react";
import { StatusBadge } from "@/components/shell/status-badge";
import { STATUSES } from "@/lib/base/vocabulary";
import { formatCount, formatInteger } from "@/lib/base/words";
import { buildListHref, type ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";
import { formatPricedUsd } from "@/lib/view/cost-text";
import { formatEstimate, formatPercent } from "./figure-words";

function formatEstimatedUsd(usd: number, unpriced: number): string {
  return `${usd > 0 ? "≈ " : ""}${formatPricedUsd(usd, unpriced)}`;
}

export function Totals({ overview: { totals, statuses }, scope }: { overview: Overview; scope: ScopeParams }): ReactNode {
  const { sessions, unpriced, extraOutputTokens, extraOutputTokensIfEnforced } = totals;
  const ifEnforced =
    extraOutputTokensIfEnforced > 0
      ? `, ${formatEstimate(extraOutputTokensIfEnforced)} more tokens if signatures were enforced`
      : "";
  const atRisk = totals.blocksAtRisk > 0 ? `, with ${formatInteger(totals.blocksAtRisk)} more at risk` : "";
  const tiles = [
    {
      name: "Sessions broken",
      figure: formatPercent(statuses.broken, sessions),
      note: `${formatInteger(statuses.broken)} of ${formatCount(sessions, "session")}`,
      href: buildListHref({ ...scope, status: "broken" }),
    },
    {
      name: "Thinking blocks lost",
      figure: formatInteger(totals.blocksLost),
      note: `in ${formatCount(totals.turns, "turn")}${atRisk}`,
      href: buildListHref({ ...scope, sort: "blocks" }),
    },
    {
      name: "Extra output tokens (estimate)",
      figure: formatEstimate(extraOutputTokens),
      note: formatEstimatedUsd(totals.extraOutputUsd, unpriced) + ifEnforced,
      href: buildListHref({ ...scope, sort: "cost" }),
    },
    {
      name: "Cache tokens rewritten",
      figure: formatInteger(totals.rewrittenTokens),
      note: `${formatPricedUsd(totals.rewriteUsd, unpriced)}, of ${formatPricedUsd(totals.billedUsd, unpriced)} billed`,
      href: buildListHref({ ...scope, sort: "cost" }),
    },
    {
      name: "Cache reads missed (estimate)",
      figure: formatEstimate(totals.missedTokens),
      note: `tokens that better markers would read, saving ${formatEstimatedUsd(totals.missedUsd, unpriced)}`,
      href: buildListHref({ ...scope, sort: "cost", sideCalls: "show" }),
    },
  ];
  return (
    <section aria-label="Totals" className="panel overflow-hidden">
      <div className="grid grid-cols-2 gap-px bg-line lg:grid-cols-5">
        {tiles.map(({ name, figure, note, href }) => (
          <Link
            key={name}
            href={href}
            className="flex flex-col bg-surface px-3 py-2.5 -outline-offset-2 hover:bg-page max-lg:last:col-span-2"
          >
            <span className="text-muted text-xs">{name}</span>
            <span className="font-semibold text-2xl tabular-nums tracking-tight">{figure}</span>
            <span className="text-muted text-xs">{note}</span>
          </Link>
        ))}
      </div>
      <ul aria-label="Sessions by status" className="flex flex-wrap gap-x-5 border-t px-3 py-1">
        {STATUSES.filter((status) => statuses[status] > 0).map((status) => (
          <li key={status}>
            <Link
              href={buildListHref({ ...scope, status })}
              className="flex h-7 items-center gap-1.5 tabular-nums hover:text-accent"
            >
              <StatusBadge status={status} /> {formatInteger(statuses[status])}
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}
