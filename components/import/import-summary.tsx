"use client";

import { ChevronDown, ChevronUp, CircleCheck, TriangleAlert } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { formatCount, formatInteger } from "@/lib/base/words";
import { buildListHref } from "@/lib/client/list-params";
import type { ImportResult } from "@/lib/client/upload";
import type { Problem, SourceSummary } from "@/lib/log/log";
import { Terms } from "./terms";

const MAX_LISTED = 200;

function Lines({ label, lines }: { label: string; lines: string[] }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable box must be focusable.
    <ul aria-label={label} tabIndex={0} className="wrap-anywhere max-h-32 overflow-y-auto">
      {lines.slice(0, MAX_LISTED).map((line, index) => (
        <li key={index}>
          <Prose text={line} />
        </li>
      ))}
      {lines.length > MAX_LISTED && <li className="text-muted">and {formatInteger(lines.length - MAX_LISTED)} more</li>}
    </ul>
  );
}

export function ProblemList({ problems }: { problems: Problem[] }): ReactNode {
  const lines = problems.map(({ file, line, message }) => `${file}${line === null ? "" : `, line ${line}`}: ${message}`);
  return <Lines label="Problems" lines={lines} />;
}

function describeSource({ file, formatName, requests, passedOver }: SourceSummary): string {
  const other = passedOver > 0 ? `, ${formatCount(passedOver, "record")} of other traffic ignored` : "";
  return formatName === null ? `${file}: not recognised` : `${file}: ${formatName}, ${formatCount(requests, "request")}${other}`;
}

interface ImportSummaryProps {
  result: ImportResult;
  /** The files' label, given when several imports are listed together. */
  from?: string;
  cancelledTooLate?: boolean;
}

/**
 * Sums up an import in one line. The details start open if something was skipped, or if the log has limits and no session page
 * opens to show them.
 */
export function ImportSummary({ result, from, cancelledTooLate }: ImportSummaryProps): ReactNode {
  const { id, requests, duplicates, problems, sources, sessions } = result;
  const cannotProve = [...new Set(sources.flatMap((source) => source.cannotProve))];
  const [open, setOpen] = useState(problems.length > 0 || (cannotProve.length > 0 && sessions.length > 1));
  const [only] = sessions;
  const terms = {
    Skipped: problems.length > 0 && <ProblemList problems={problems} />,
    Read: <Lines label="Files" lines={sources.map(describeSource)} />,
    "Cannot prove": cannotProve.length > 0 && <Lines label="What this log cannot prove" lines={cannotProve} />,
  };
  return (
    <>
      <div className="flex items-start gap-2">
        {problems.length > 0 || cancelledTooLate ? (
          <TriangleAlert aria-hidden className="mt-1.5 size-4 shrink-0 text-risk" />
        ) : (
          <CircleCheck aria-hidden className="mt-1.5 size-4 shrink-0 text-muted" />
        )}
        <p role="status" className="wrap-anywhere py-1">
          {cancelledTooLate && (
            <strong className="font-semibold">It was too late to cancel: the import was already stored. </strong>
          )}
          Imported {formatCount(requests, "new request")}
          {from && ` from ${from}`}
          {duplicates > 0 && `, with ${formatInteger(duplicates)} already known,`} in{" "}
          <Link className="link" href={only && sessions.length === 1 ? `/sessions/${only.id}` : buildListHref({ import: id })}>
            {formatCount(sessions.length, "session")}
          </Link>
          . {problems.length > 0 ? `${formatCount(problems.length, "problem")}.` : "Nothing was skipped."}
          {cannotProve.length > 0 && " This log cannot prove everything."}
        </p>
        <Button variant="ghost" size="sm" aria-expanded={open} onClick={() => setOpen(!open)}>
          Details {open ? <ChevronUp /> : <ChevronDown />}
        </Button>
      </div>
      {open && <Terms className="gap-y-1 pb-1.5 pl-6" terms={terms} />}
    </>
  );
}
