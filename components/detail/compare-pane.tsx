import { type ReactNode, useMemo } from "react";
import { Answer, useAllows, Withheld } from "@/components/session/answer";
import { RequestPicker } from "@/components/session/request-picker";
import { useScreenState } from "@/components/session/screen-state";
import { requestAfter } from "@/lib/view/timeline/outline";
import { atRequest } from "@/lib/view/timeline/selection";
import { ComparisonView } from "./comparison-view";

/** The selected request against any other. Until one is chosen, that is the request which it follows. */
export function ComparePane(): ReactNode {
  const { session, outline, selection, place, go, select } = useScreenState();
  const { requests } = session;
  const all = useMemo(() => [...requests.keys()], [requests]);
  const toIndex = selection.requestIndex;
  const chosen = requests[place.againstIndex ?? -1] ? place.againstIndex : null;
  const fromIndex = chosen ?? requests[toIndex]?.parentIndex ?? requestAfter(outline, toIndex, -1) ?? toIndex;
  if (!useAllows("compare")) return <Withheld kind="compare" />;

  return (
    <div className="flex flex-col gap-3">
      <div className="flex flex-wrap gap-x-4 gap-y-2">
        <RequestPicker label="From" among={all} value={fromIndex} onChange={(againstIndex) => go({ againstIndex })} />
        <RequestPicker
          label="To"
          among={all}
          value={toIndex}
          onChange={(index) => select(atRequest(index), { againstIndex: fromIndex })}
        />
      </div>
      {fromIndex === toIndex ? (
        <p className="text-muted">Choose two different requests.</p>
      ) : (
        <Answer query={{ kind: "compare", fromIndex, toIndex }}>
          {(comparison) => (
            <ComparisonView comparison={comparison} sides={["From", "To"]} empty="No edit was found between these requests." />
          )}
        </Answer>
      )}
    </div>
  );
}
