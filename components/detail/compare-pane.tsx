import { type ReactNode, useMemo } from "react";
import { Answer, useAllows, Withheld } from "@/components/session/answer";
import { RequestPicker } from "@/components/session/request-picker";
import { useScreenState } from "@/components/session/screen-state";
import { listed } from "@/lib/base/words";
import { anchorOf, requestAt } from "@/lib/view/timeline/address";
import { editsBetween, predecessorOf } from "@/lib/view/timeline/outline";
import { atRequest } from "@/lib/view/timeline/selection";
import { ComparisonView } from "./comparison-view";
import { EditLinks } from "./select-link";

const MAX_EDITS = 10;

/** Two requests can agree although edits lie between them: one was undone, or touched only what came after the earlier. */
function NoDifference({ fromIndex, toIndex }: { fromIndex: number; toIndex: number }): ReactNode {
  const { outline, session } = useScreenState();
  const edits = editsBetween(outline, fromIndex, toIndex);
  const hidden = new Set([fromIndex, toIndex].flatMap((index) => session.requests[index]?.hidden ?? []));
  return (
    <>
      <p>
        {hidden.size > 0
          ? `No change shows, but the log does not have all of ${listed(hidden)}.`
          : "The later request changes nothing that the earlier one holds."}
        {edits.length > 0 && " The timeline does mark something between them:"}
      </p>
      <EditLinks editIndexes={edits.slice(0, MAX_EDITS)} />
    </>
  );
}

/** The selected request against any other. Until one is chosen, that is the request which it follows. */
export function ComparePane(): ReactNode {
  const { session, outline, selection, place, go, select } = useScreenState();
  const { requests } = session;
  const all = useMemo(() => [...requests.keys()], [requests]);
  const toIndex = selection.requestIndex;
  const fromIndex = requestAt(outline, place.againstAnchor, place.againstIndex) ?? predecessorOf(outline, toIndex) ?? toIndex;
  const against = (index: number): Partial<typeof place> => ({ againstIndex: index, againstAnchor: anchorOf(outline, index) });
  if (!useAllows("compare")) return <Withheld kind="compare" />;

  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap gap-x-4 gap-y-2">
        <RequestPicker label="From" among={all} value={fromIndex} onChange={(index) => go(against(index))} />
        <RequestPicker
          label="To"
          among={all}
          value={toIndex}
          onChange={(index) => select(atRequest(index), against(fromIndex))}
        />
      </div>
      {fromIndex > toIndex && (
        <p className="text-muted text-xs">
          From is the later request. Labels and colours still tell the changes in order of time.
        </p>
      )}
      {fromIndex === toIndex ? (
        <p className="text-muted">Choose two different requests.</p>
      ) : (
        <Answer query={{ kind: "compare", fromIndex: Math.min(fromIndex, toIndex), toIndex: Math.max(fromIndex, toIndex) }}>
          {(comparison) => (
            <ComparisonView
              comparison={comparison}
              sides={fromIndex > toIndex ? ["To", "From"] : ["From", "To"]}
              laterFirst={fromIndex > toIndex}
              empty={<NoDifference fromIndex={comparison.fromIndex ?? 0} toIndex={comparison.toIndex} />}
            />
          )}
        </Answer>
      )}
    </div>
  );
}
