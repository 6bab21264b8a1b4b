import Link from "next/link";
import type { ReactNode } from "react";
import { TurnStrip } from "@/components/home/turn-strip";
import { formatEstimate, formatHarm } from "@/components/overview/figure-words";
import { DoubtList } from "@/components/session/doubt-list";
import { StatusBadge } from "@/components/shell/status-badge";
import { Badge, type Tone } from "@/components/ui/badge";
import { Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { Table, Td, Th } from "@/components/ui/table";
import { STATUSES } from "@/lib/base/vocabulary";
import { formatCount, formatInteger } from "@/lib/base/words";
import { buildListHref } from "@/lib/client/list-params";
import type { CompareKind, Side, SideBySide, SideBySideCause } from "@/lib/client/overview";
import { buildFindingPath } from "@/lib/protocol/fingerprint";
import { formatPricedUsd, formatWaste } from "@/lib/view/cost-text";

const STATES: Record<SideBySideCause["state"], { label: string; tone: Tone }> = {
  gone: { label: "Gone", tone: "ok" },
  not_exercised: { label: "Not exercised", tone: "risk" },
  still_there: { label: "Still there", tone: "break" },
  new: { label: "New", tone: "break" },
};

const NOTICE_TONES = {
  fixed: "ok",
  partly_fixed: "risk",
  not_fixed: "break",
  unproven: "risk",
  nothing_to_fix: "neutral",
} as const;

function Statuses({ side: { statuses, totals, strip } }: { side: Side }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
      {STATUSES.filter((status) => statuses[status] > 0).map((status) => (
        <span key={status} className="flex items-center gap-1">
          <StatusBadge status={status} /> {totals.sessions > 1 && formatInteger(statuses[status])}
        </span>
      ))}
      {strip && <TurnStrip strip={strip} />}
    </div>
  );
}

const ROWS: [name: string, figure: (side: Side) => ReactNode][] = [
  ["Status", (side) => <Statuses side={side} />],
  ["Turns", ({ totals }) => formatInteger(totals.turns)],
  ["Thinking blocks lost", ({ totals }) => formatInteger(totals.blocksLost)],
  ["Further blocks at risk", ({ totals }) => formatInteger(totals.blocksAtRisk)],
  ["Output tokens", ({ totals }) => formatInteger(totals.outputTokens)],
  ["Extra output tokens (estimate)", ({ totals }) => formatEstimate(totals.extraOutputTokens)],
  ["More if signatures were enforced (estimate)", ({ totals }) => formatEstimate(totals.extraOutputTokensIfEnforced)],
  ["Cache tokens rewritten", ({ totals }) => formatInteger(totals.rewrittenTokens)],
  ["Cache reads missed, in tokens (estimate)", ({ totals }) => formatEstimate(totals.missedTokens)],
  ["Waste (extra output, cache rewrites and missed reads)", ({ totals }) => formatWaste(totals)],
  [
    "Billed",
    ({ totals }) =>
      totals.billedUsd + totals.unpriced > 0 ? formatPricedUsd(totals.billedUsd, totals.unpriced) : "no token counts",
  ],
];

export function Comparison({ kind, sides }: { kind: CompareKind; sides: SideBySide }): ReactNode {
  const { outcome, sentence, cautions, doubts, causes } = sides;
  const columns = [
    { name: "Before", side: sides.before },
    { name: "After", side: sides.after },
  ];
  const buildHref = ({ id }: Side): string => (kind === "imports" ? buildListHref({ import: id }) : `/sessions/${id}`);

  /** Renders a link for each kind of this cause that did harm or had a cost on this side. */
  function renderCauseCell(side: Side, { cause, state }: SideBySideCause): ReactNode {
    const kinds = side.causes.filter((candidate) => candidate.cause === cause);
    if (kinds.length === 0) {
      const isHarmless = state === "still_there" && side.pending === 0;
      return <span className="text-muted">{isHarmless ? "no block lost" : "none"}</span>;
    }
    return kinds.map(({ fingerprint, label, sessions, ...losses }) => (
      <p key={fingerprint}>
        <Link
          className="link"
          title={label}
          href={
            kind === "imports" ? buildListHref({ import: side.id, cause: fingerprint }) : buildFindingPath(side.id, fingerprint)
          }
        >
          {formatHarm(losses)}
          {kind === "imports" && ` in ${formatCount(sessions, "session")}`}
        </Link>
      </p>
    ));
  }

  return (
    <section aria-label="Comparison" className="flex flex-col gap-3">
      <Notice tone={NOTICE_TONES[outcome]}>
        <p className="font-medium">{sentence}</p>
        {cautions.map((caution) => (
          <p key={caution}>
            <Prose text={caution} />
          </p>
        ))}
        {doubts.length > 0 && <DoubtList doubts={doubts} />}
      </Notice>
      <Table label="Before and after" className="panel tabular-nums">
        <thead>
          <tr className="align-top">
            <Th className="w-1/2">
              <span className="sr-only">Figure</span>
            </Th>
            {columns.map(({ name, side }) => (
              <Th key={name} className="w-1/4">
                {name}
                <Link href={buildHref(side)} className="link wrap-anywhere line-clamp-3 whitespace-normal text-sm">
                  {side.title || "Untitled"}
                </Link>
              </Th>
            ))}
          </tr>
        </thead>
        <tbody>
          {causes.map((compared) => (
            <tr key={compared.cause} className="align-top">
              <th scope="row" className="px-3 py-1.5 text-left font-medium">
                <Badge tone={STATES[compared.state].tone}>
                  {compared.unprovable ? "Not provable" : STATES[compared.state].label}
                </Badge>{" "}
                <Prose text={compared.label} />
                {[compared.reason, ...compared.cautions].map((text) => (
                  <p key={text} className="mt-0.5 font-normal text-muted text-xs">
                    <Prose text={text} />
                  </p>
                ))}
              </th>
              {columns.map(({ name, side }) => (
                <Td key={name}>{renderCauseCell(side, compared)}</Td>
              ))}
            </tr>
          ))}
          {ROWS.map(([figureName, figure]) => (
            <tr key={figureName}>
              <th scope="row" className="px-3 py-1.5 text-left font-normal text-muted">
                {figureName}
              </th>
              {columns.map(({ name, side }) => (
                <Td key={name}>{figure(side)}</Td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
    </section>
  );
}
