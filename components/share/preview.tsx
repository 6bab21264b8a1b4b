"use client";

import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { StatusBadge } from "@/components/shell/status-badge";
import { Code, Prose } from "@/components/ui/code-block";
import { Loaded } from "@/components/ui/states";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import { usePreview } from "@/lib/client/exports";
import type { Segment } from "@/lib/protocol/results";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import { findDigestChanges } from "@/lib/view/diff-sides";
import { describePrediction } from "@/lib/view/timeline/names";

const MAX_FINDINGS = 20;

function Passage({ segment }: { segment: Segment }): ReactNode {
  if ("omitted" in segment) return <span className="text-muted">…</span>;
  if (segment.kind === "removed") return <del className="bg-break-soft">{segment.text}</del>;
  return segment.kind === "added" ? <ins className="bg-ok-soft">{segment.text}</ins> : segment.text;
}

const ALSO_SHOWN: Record<ShareLevel, string> = {
  structure: "A link or a report also shows the timeline and the cost of",
  edits: "A link or a report also shows excerpts like these for later edits, and the timeline and the cost of",
  full: "A link or a report also shows every message, tool and reply of",
};

function Digest({ digest }: { digest: SessionDigest }): ReactNode {
  const { view, level } = digest;
  return (
    <div className="wrap-anywhere flex flex-col gap-2 p-3">
      <p className="flex flex-wrap items-center gap-2 font-semibold">
        {view.title} <StatusBadge status={view.status} />
      </p>
      {view.target && <p className="text-muted">{describePrediction(view.target)}</p>}
      <p>
        <Prose text={view.headline.join(" ")} />
      </p>
      {view.findings.slice(0, MAX_FINDINGS).map(({ label, path }, findingIndex) => (
        <div key={findingIndex} className="flex flex-col gap-1">
          <p>
            <span className="font-medium">{label}</span> {path && <Code>{path}</Code>}
          </p>
          {findDigestChanges(digest, findingIndex)
            .filter(({ segments }) => segments.length > 0)
            .map(({ segments }, changeIndex) => (
              <p key={changeIndex} className="whitespace-pre-wrap rounded border bg-surface p-2 font-mono text-xs">
                {segments.map((segment, index) => (
                  <Passage key={index} segment={segment} />
                ))}
              </p>
            ))}
        </div>
      ))}
      <p className="text-muted text-xs">
        {ALSO_SHOWN[level]} {formatCount(view.requests.length, "request")}. Later uploads are never added to it.
      </p>
    </div>
  );
}

/** Shows what a share level reveals. The server filters the preview with the same function that it uses for a link. */
export function Preview({ sessionId, level }: { sessionId: string; level: ShareLevel }): ReactNode {
  const digest = usePreview({ sessionId, level, target: useScreenState().session.target });
  return (
    <div className="flex flex-col gap-1">
      <h3 className="font-medium">Preview</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable box must be focusable. */}
      <section aria-label="Preview" tabIndex={0} className="h-48 overflow-auto rounded-md border bg-subtle">
        <Loaded query={digest}>{(data) => <Digest digest={data} />}</Loaded>
      </section>
    </div>
  );
}
