import Link from "next/link";
import type { ReactNode } from "react";
import { TurnStrip } from "@/components/home/turn-strip";
import { estimated } from "@/components/overview/figure-words";
import { StatusBadge } from "@/components/shell/status-badge";
import { Badge, type Tone } from "@/components/ui/badge";
import { Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { Table, Td, Th } from "@/components/ui/table";
import { listHref } from "@/lib/client/list-params";
import type { CauseFigures, CompareKind, Side, SideBySide } from "@/lib/client/overview";
import { STATUSES } from "@/lib/model/vocabulary";
import { counted, whole } from "@/lib/model/words";
import { type CauseChange, fixOutcome } from "@/lib/view/fix-outcome";
import { pricedText, wasteText } from "@/lib/view/waste-text";

const CHANGES: Record<CauseChange, { label: string; tone: Tone }> = {
  gone: { label: "Gone", tone: "ok" },
  not_seen: { label: "Not seen", tone: "neutral" },
  remains: { label: "Still there", tone: "break" },
  new: { label: "New", tone: "break" },
};

const NOTICE_TONES = {
  fixed: "ok",
  partly_fixed: "risk",
  not_fixed: "break",
  unproven: "neutral",
  nothing_to_fix: "neutral",
} as const;

function Statuses({ side: { statuses, totals, strip } }: { side: Side }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
      {STATUSES.filter((status) => statuses[status] > 0).map((status) => (
        <span key={status} className="flex items-center gap-1">
          <StatusBadge status={status} /> {totals.sessions > 1 && whole(statuses[status])}
        </span>
      ))}
      {strip && <TurnStrip strip={strip} />}
    </div>
  );
}

const ROWS: [name: string, figure: (side: Side) => ReactNode][] = [
  ["Status", (side) => <Statuses side={side} />],
  ["Turns", ({ totals }) => whole(totals.turns)],
  ["Thinking blocks lost", ({ totals }) => whole(totals.blocksLost)],
  ["Output tokens", ({ totals }) => whole(totals.outputTokens)],
  ["Extra output tokens (estimate)", ({ totals }) => estimated(totals.extraOutputTokens)],
  ["More if enforced (estimate)", ({ totals }) => estimated(totals.extraOutputTokensIfEnforced)],
  ["Cache tokens rewritten", ({ totals }) => whole(totals.rewrittenTokens)],
  ["Waste (estimate plus rewrites)", ({ totals }) => wasteText(totals)],
  [
    "Billed",
    ({ totals }) => (totals.billedUsd + totals.unpriced > 0 ? pricedText(totals.billedUsd, totals.unpriced) : "no usage"),
  ],
];

export function Comparison({ kind, sides }: { kind: CompareKind; sides: SideBySide }): ReactNode {
  const { outcome, sentence, causes } = fixOutcome(sides);
  const both = [
    { name: "Before", side: sides.before },
    { name: "After", side: sides.after },
  ];
  function hrefOf({ id }: Side, cause?: CauseFigures): string {
    if (kind === "imports") return listHref({ import: id, cause: cause?.fingerprint });
    return `/sessions/${id}${cause ? `?cause=${cause.cause}` : ""}`;
  }

  function causeCell(side: Side, fingerprint: string): ReactNode {
    const cause = side.causes.find((candidate) => candidate.fingerprint === fingerprint);
    if (!cause) return <span className="text-muted">none</span>;
    return (
      <Link className="link" href={hrefOf(side, cause)}>
        {counted(cause.blocksLost, "block")}
        {kind === "imports" && ` in ${counted(cause.sessions, "session")}`}
      </Link>
    );
  }

  return (
    <section aria-label="Comparison" className="flex flex-col gap-3">
      <Notice tone={NOTICE_TONES[outcome]}>
        <p className="font-medium">{sentence}</p>
      </Notice>
      <Table label="Before and after" className="panel tabular-nums">
        <thead>
          <tr className="align-top">
            <Th className="w-2/5">
              <span className="sr-only">Figure</span>
            </Th>
            {both.map(({ name, side }) => (
              <Th key={name} className="w-[30%]">
                {name}
                <Link href={hrefOf(side)} className="link wrap-anywhere line-clamp-3 whitespace-normal text-sm">
                  {side.title || "Untitled"}
                </Link>
              </Th>
            ))}
          </tr>
        </thead>
        <tbody>
          {causes.map(({ fingerprint, label, change }) => (
            <tr key={fingerprint}>
              <th scope="row" className="px-3 py-1.5 text-left font-medium">
                <Badge tone={CHANGES[change].tone}>{CHANGES[change].label}</Badge> <Prose text={label} />
              </th>
              {both.map(({ name, side }) => (
                <Td key={name}>{causeCell(side, fingerprint)}</Td>
              ))}
            </tr>
          ))}
          {ROWS.map(([figureName, figure]) => (
            <tr key={figureName}>
              <th scope="row" className="px-3 py-1.5 text-left font-normal text-muted">
                {figureName}
              </th>
              {both.map(({ name, side }) => (
                <Td key={name}>{figure(side)}</Td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
    </section>
  );
}
