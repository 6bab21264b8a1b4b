import Link from "next/link";
import type { ReactNode } from "react";
import { StatusBadge } from "@/components/shell/status-badge";
import { counted, whole } from "@/lib/base/words";
import { listHref, type ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";
import { STATUSES } from "@/lib/model/vocabulary";
import { pricedText } from "@/lib/view/cost-text";
import { estimated, share } from "./figure-words";

export function Totals({ overview: { totals, statuses }, scope }: { overview: Overview; scope: ScopeParams }): ReactNode {
  const { sessions, unpriced, extraOutputTokens, extraOutputTokensIfEnforced } = totals;
  const ifEnforced =
    extraOutputTokensIfEnforced > 0 ? `, ${estimated(extraOutputTokensIfEnforced)} more tokens if signatures were enforced` : "";
  const atRisk = totals.blocksAtRisk > 0 ? `, with ${whole(totals.blocksAtRisk)} more at risk` : "";
  const tiles = [
    {
      name: "Sessions broken",
      figure: share(statuses.broken, sessions),
      note: `${whole(statuses.broken)} of ${counted(sessions, "session")}`,
      href: listHref({ ...scope, status: "broken" }),
    },
    {
      name: "Thinking blocks lost",
      figure: whole(totals.blocksLost),
      note: `in ${counted(totals.turns, "turn")}${atRisk}`,
      href: listHref({ ...scope, sort: "blocks" }),
    },
    {
      name: "Extra output tokens (estimate)",
      figure: estimated(extraOutputTokens),
      note: pricedText(totals.extraOutputUsd, unpriced) + ifEnforced,
      href: listHref({ ...scope, sort: "cost" }),
    },
    {
      name: "Cache tokens rewritten",
      figure: whole(totals.rewrittenTokens),
      note: `${pricedText(totals.rewriteUsd, unpriced)}, of ${pricedText(totals.billedUsd, unpriced)} billed`,
      href: listHref({ ...scope, sort: "cost" }),
    },
  ];
  return (
    <section aria-label="Totals" className="panel overflow-hidden">
      <div className="grid grid-cols-2 gap-px bg-line lg:grid-cols-4">
        {tiles.map(({ name, figure, note, href }) => (
          <Link key={name} href={href} className="flex flex-col bg-surface px-3 py-2.5 -outline-offset-2 hover:bg-page">
            <span className="text-muted text-xs">{name}</span>
            <span className="font-semibold text-2xl tabular-nums tracking-tight">{figure}</span>
            <span className="text-muted text-xs">{note}</span>
          </Link>
        ))}
      </div>
      <ul aria-label="Sessions by status" className="flex flex-wrap gap-x-5 border-t px-3 py-1">
        {STATUSES.filter((status) => statuses[status] > 0).map((status) => (
          <li key={status}>
            <Link href={listHref({ ...scope, status })} className="flex h-7 items-center gap-1.5 tabular-nums hover:text-accent">
              <StatusBadge status={status} /> {whole(statuses[status])}
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}
