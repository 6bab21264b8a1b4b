import { type ReactNode, useState } from "react";
import { IN_TIMELINE, useScreenState } from "@/components/session/screen-state";
import { SeverityBadge } from "@/components/session/severity";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { formatCount, formatInteger } from "@/lib/base/words";
import type { FindingView } from "@/lib/protocol/results";
import { formatCacheUsd } from "@/lib/view/cache/findings";
import { nameFindingPlace } from "@/lib/view/timeline/names";
import { pointAtFinding } from "@/lib/view/timeline/selection";

const PAGE_SIZE = 12;

/** The blocks that a finding lost or, if it lost none, what it cost the cache. */
function describeLoss(finding: FindingView): string | null {
  return finding.blocksLost > 0 ? formatCount(finding.blocksLost, "block") : formatCacheUsd(finding);
}

export function FindingList(): ReactNode {
  const { session, outline, selection, select } = useScreenState();
  const { findings } = session;
  const [limit, setLimit] = useState(PAGE_SIZE);
  if (findings.length === 0) return null;
  return (
    <Panel title="Findings" badge={<span className="text-muted">{formatInteger(findings.length)}</span>}>
      <ul>
        {findings.slice(0, limit).map((finding, index) => (
          <li key={index} className="border-t last:*:rounded-b-lg">
            <button
              type="button"
              aria-pressed={index === selection.findingIndex}
              className="flex w-full flex-wrap items-center gap-x-2 px-3 py-1.5 text-left -outline-offset-2 hover:bg-subtle aria-pressed:bg-accent-soft"
              onClick={() => select(pointAtFinding(outline, index), IN_TIMELINE)}
            >
              <span className="flex w-16">
                <SeverityBadge severity={finding.severity} />
              </span>
              <span className="wrap-anywhere min-w-0 flex-1 basis-48">
                <Prose text={finding.label} />
              </span>
              <span className="text-muted text-xs tabular-nums">
                {[nameFindingPlace(session, finding), describeLoss(finding)].filter(Boolean).join(" · ")}
              </span>
            </button>
          </li>
        ))}
      </ul>
      {findings.length > limit && (
        <Button variant="ghost" size="sm" className="m-1" onClick={() => setLimit(limit * 4)}>
          Show more
        </Button>
      )}
    </Panel>
  );
}
