import { type ReactNode, useMemo } from "react";
import { Answer, useAllows, Withheld } from "@/components/session/answer";
import { RequestPicker } from "@/components/session/request-picker";
import { useScreenState } from "@/components/session/screen-state";
import { formatList } from "@/lib/base/words";
import { findRequestByAnchor, getAnchor } from "@/lib/view/timeline/address";
import { findPrecedingRequest, listEditsBetween } from "@/lib/view/timeline/outline";
import { pointAtRequest } from "@/lib/view/timeline/selection";
import { ComparisonView } from "./comparison-view";
import { EditLinks } from "./select-link";

const MAX_EDITS = 10;

/**
 * Two requests can be equal although edits lie between them: an edit was undone, or touched only messages that the earlier
 * request does not have.
 */
function NoDifference({ fromIndex, toIndex }: { fromIndex: number; toIndex: number }): ReactNode {
  const { outline, session } = useScreenState();
  const edits = listEditsBetween(outline, fromIndex, toIndex);
  const hidden = new Set([fromIndex, toIndex].flatMap((index) => session.requests[index]?.hidden ?? []));
  return (
    <>
      <p>
        {hidden.size > 0
          ? `No change is visible, but the log does not have all of ${formatList(hidden)}.`
          : "The later request changes nothing that the earlier one contains."}
        {edits.length > 0 && " The timeline does show edits between them:"}
      </p>
      <EditLinks editIndexes={edits.slice(0, MAX_EDITS)} />
    </>
  );
}

/** Compares the selected request with any other request of the session, by default with its predecessor. */
export function ComparePane(): ReactNode {
  const { session, outline, selection, place, go, select } = useScreenState();
  const { requests } = session;
  const allIndexes = useMemo(() => [...requests.keys()], [requests]);
  const toIndex = selection.requestIndex;
  const fromIndex = findRequestByAnchor(outline, place.againstAnchor) ?? findPrecedingRequest(outline, toIndex) ?? toIndex;
  const compareWith = (index: number): Partial<typeof place> => ({ againstAnchor: getAnchor(outline, index) });
  if (!useAllows("compare")) return <Withheld kind="compare" />;

  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap gap-x-4 gap-y-2">
        <RequestPicker label="From" among={allIndexes} value={fromIndex} onChange={(index) => go(compareWith(index))} />
        <RequestPicker
          label="To"
          among={allIndexes}
          value={toIndex}
          onChange={(index) => select(pointAtRequest(index), compareWith(fromIndex))}
        />
      </div>
      {fromIndex > toIndex && (
        <p className="text-muted text-xs">
          “From” is the later request. The labels and colours still describe the changes from earlier to later.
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
