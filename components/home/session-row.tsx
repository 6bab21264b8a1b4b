"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { AnalysisFailureText, StatusBadge, SyntheticBadge } from "@/components/shell/status-badge";
import { Badge } from "@/components/ui/badge";
import { Prose } from "@/components/ui/code-block";
import { Td } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { formatDollars, formatInteger } from "@/lib/base/words";
import type { ListedSession } from "@/lib/client/list";
import type { ListSelection } from "@/lib/client/list-selection";
import { buildFindingPath } from "@/lib/protocol/fingerprint";
import { formatWaste } from "@/lib/view/cost-text";
import { Checkbox } from "./checkbox";
import { SessionActions } from "./session-actions";
import { SourceFile } from "./source-file";
import { TurnStrip } from "./turn-strip";

interface SessionRowProps {
  session: ListedSession;
  selection: ListSelection;
  /** The cause that the list is filtered by. The row shows this cause, and its link opens on it. */
  fingerprint: string | null;
  onTag: (tag: string) => void;
}

function Cost({ cost }: Pick<ListedSession, "cost">): ReactNode {
  const { billedUsd, unpricedRequests } = cost;
  if (billedUsd === null) return <span className="text-muted">{unpricedRequests > 0 ? "unpriced" : "no token counts"}</span>;
  return (
    <>
      {formatWaste({ ...cost, unpriced: unpricedRequests })}
      <div className="text-muted text-xs">{formatDollars(billedUsd)} billed</div>
    </>
  );
}

function Figures({ session }: Pick<SessionRowProps, "session">): ReactNode {
  const { strip, turns, models, efforts, blocksLost, blocksAtRisk } = session;
  const modelNames = models.map((model) => model.replace(/^claude-/, "")).join(", ");
  return (
    <>
      <Td className="max-md:hidden">
        <div className="flex items-center gap-2 tabular-nums">
          <span className="min-w-5 text-right">{formatInteger(turns)}</span>
          <TurnStrip strip={strip} />
        </div>
      </Td>
      <Td className="max-xl:hidden">
        <div className="max-w-36 truncate" title={modelNames}>
          {modelNames || "unknown"}
        </div>
        <div className="max-w-36 truncate text-muted text-xs">{efforts.join(", ")}</div>
      </Td>
      <Td numeric className="max-lg:hidden">
        <span className={blocksLost === 0 ? "text-muted" : undefined}>{formatInteger(blocksLost)}</span>
        {blocksAtRisk > 0 && <div className="text-muted text-xs">{formatInteger(blocksAtRisk)} at risk</div>}
      </Td>
      <Td numeric>
        <Cost cost={session.cost} />
      </Td>
    </>
  );
}

function NoFigures(): ReactNode {
  return (
    <>
      <Td className="max-md:hidden" />
      <Td className="max-xl:hidden" />
      <Td className="max-lg:hidden" />
      <Td />
    </>
  );
}

export function SessionRow({ session, selection, fingerprint, onTag }: SessionRowProps): ReactNode {
  const { id, title, status, analysisFailure, tags, activeAt } = session;
  // After a failed analysis the stored figures are stale. Showing them would suggest a verdict on requests that were never
  // analysed.
  const { strip, causes } = analysisFailure ? { strip: "", causes: [] } : session;
  const name = title || "Untitled session";
  const isSelected = selection.has(id);
  const filteredCause = causes.find((cause) => cause.fingerprint === fingerprint);
  const cause = filteredCause ?? causes[0];
  const doubts = status === "unknown" ? session.doubts : [];
  const badge = status ? <StatusBadge status={status} /> : <Badge>{analysisFailure ? "Not analysed" : "Analysing…"}</Badge>;
  return (
    <tr className={isSelected ? "bg-accent-soft" : "hover:bg-page"}>
      <td className="p-0">
        <Checkbox
          label={`Select ${name}`}
          checked={isSelected}
          onChange={(checked) => (checked ? selection.add([session]) : selection.remove([id]))}
        />
      </td>
      <Td className="max-md:hidden">{badge}</Td>
      <Td className="max-w-0">
        <div className="flex items-center gap-x-2 max-xl:flex-wrap">
          <Link
            href={filteredCause ? buildFindingPath(id, filteredCause.fingerprint) : `/sessions/${id}`}
            prefetch={false}
            title={title}
            className="wrap-anywhere line-clamp-2 py-0.5 font-medium hover:text-accent hover:underline md:line-clamp-1"
          >
            {name}
          </Link>
          <SyntheticBadge sample={session.sample} synthetic={session.synthetic} />
          <span className="flex max-w-full shrink-0 flex-wrap gap-x-1 empty:hidden xl:max-w-1/2">
            {tags.map((tag) => (
              <button
                key={tag}
                type="button"
                title={`Show the sessions tagged ${tag}`}
                className="max-w-32 truncate py-1 text-muted text-xs hover:text-accent"
                onClick={() => onTag(tag)}
              >
                #{tag}
              </button>
            ))}
          </span>
        </div>
        <div className="flex gap-x-3 text-muted text-xs max-xl:flex-col">
          {cause && (
            <Link
              href={buildFindingPath(id, cause.fingerprint)}
              prefetch={false}
              className="hover:text-accent hover:underline md:truncate xl:max-w-2/3 xl:shrink-0"
            >
              <Prose text={cause.label} />
              {causes.length > 1 && `, and ${causes.length - 1} more`}
            </Link>
          )}
          <SourceFile {...session} />
        </div>
        {doubts.map(({ reason, message }) => (
          <p key={reason} className="max-w-prose text-muted text-xs">
            <Prose text={message} />
          </p>
        ))}
        {analysisFailure && (
          <p className="max-w-prose text-muted text-xs">
            <AnalysisFailureText failure={analysisFailure} />
          </p>
        )}
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1 py-1 md:hidden">
          {badge}
          {strip && <TurnStrip strip={strip} />}
        </div>
      </Td>
      {analysisFailure ? <NoFigures /> : <Figures session={session} />}
      <Td numeric className="text-muted max-sm:hidden">
        <Time at={activeAt} />
      </Td>
      <td className="pr-2">
        <SessionActions session={session} onDeleted={() => selection.remove([id])} />
      </td>
    </tr>
  );
}
