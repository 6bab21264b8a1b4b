import { type ReactNode, useState } from "react";
import { MaskedDiffNote } from "@/components/session/reveal";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { Code, Prose } from "@/components/ui/code-block";
import { formatCount } from "@/lib/base/words";
import type { RequestDiff } from "@/lib/protocol/results";
import { nameRequest } from "@/lib/view/timeline/names";
import { ChangeView } from "./change-view";

const FIRST_CHANGES = 5;

interface ComparisonViewProps {
  comparison: RequestDiff;
  /** What to call the earlier and the later request. */
  sides: [string, string];
  /** Draws the later request on the left. */
  laterFirst?: boolean;
  /** What to show if nothing changed. */
  empty?: ReactNode;
}

export function ComparisonView({ comparison, sides, laterFirst = false, empty }: ComparisonViewProps): ReactNode {
  const { requests } = useScreenState().session;
  const { fromIndex, toIndex, changes, moreChanges, ignored, appendedMessages } = comparison;
  const [expanded, setExpanded] = useState<RequestDiff | null>(null);
  const shown = expanded === comparison ? changes : changes.slice(0, FIRST_CHANGES);
  const before = `${sides[0]}: ${nameRequest(requests[fromIndex ?? -1])}`;
  const after = `${sides[1]}: ${nameRequest(requests[toIndex])}`;

  return (
    <div className="flex flex-col gap-2">
      {changes.length === 0 && empty}
      {[...shown.entries()].map(([index, change]) => (
        <ChangeView key={index} change={change} before={before} after={after} laterFirst={laterFirst} />
      ))}
      <MaskedDiffNote changes={changes} />
      {shown.length < changes.length ? (
        <Button size="sm" className="self-start" onClick={() => setExpanded(comparison)}>
          Show {formatCount(changes.length - shown.length, "more change")}
        </Button>
      ) : (
        moreChanges > 0 && <p className="text-muted text-xs">The list leaves out {formatCount(moreChanges, "more change")}.</p>
      )}
      {appendedMessages > 0 && (
        <p className="text-muted text-xs">
          Also {formatCount(appendedMessages, "new message")} at the end. Appending is not an edit.
        </p>
      )}
      {ignored.length > 0 && (
        <details className="text-xs">
          <summary className="text-muted">{formatCount(ignored.length, "difference")} with no effect on signatures</summary>
          <ul className="mt-1 flex flex-col gap-1 pl-3">
            {[...ignored.entries()].map(([index, { path, reason }]) => (
              <li key={index}>
                <Code>{path}</Code> <Prose text={reason} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </div>
  );
}
