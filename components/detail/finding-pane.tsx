import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { useScreenState } from "@/components/session/screen-state";
import { Code, Prose } from "@/components/ui/code-block";
import { formatCount } from "@/lib/base/words";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { FindingView } from "@/lib/protocol/results";
import { nameRequest } from "@/lib/view/timeline/names";
import { findHighlighted } from "@/lib/view/timeline/selection";
import { CacheCost } from "./cache-cost";
import { CacheFacts } from "./cache-facts";
import { CallDifference } from "./call-difference";
import { ComparisonView } from "./comparison-view";
import { GatewayChanges } from "./gateway-changes";
import { ApiErrorNote } from "./request-pane";

export function FindingPane({ finding }: { finding: FindingView }): ReactNode {
  const { session, outline, selection } = useScreenState();
  const { requestIndex, editIndex } = selection;
  const request = session.requests[requestIndex];
  const isRepeat = editIndex !== null && requestIndex !== finding.firstRequestIndex;
  const isInHeadline = session.headline[0]?.includes(finding.message);
  const isFault = isCacheFault(finding.cause);
  const harmedBlocks = findHighlighted(outline, selection).blocks.size;

  return (
    <div className="flex flex-col gap-2.5">
      <p className="wrap-anywhere empty:hidden">
        {!(isInHeadline && editIndex !== null) && <Prose text={finding.message} />}
        {isRepeat && (
          <strong className="font-semibold">
            {` Shown here: the same kind of edit again, at ${nameRequest(request)}`}
            {harmedBlocks > 0 ? `, which affects ${formatCount(harmedBlocks, "block")}.` : "."}
          </strong>
        )}
        {editIndex === null && finding.path && (
          <>
            {" "}
            See <Code>{finding.path}</Code>.
          </>
        )}
      </p>
      {!isInHeadline && <CacheCost finding={finding} />}
      {editIndex !== null && (
        <Answer query={{ kind: "edit", editIndex }}>
          {(comparison) =>
            isFault ? (
              <CallDifference comparison={comparison} />
            ) : (
              <ComparisonView comparison={comparison} sides={["Before", "After"]} />
            )
          }
        </Answer>
      )}
      {(finding.madeBy === "gateway" || finding.cause === "gateway_changed") && <GatewayChanges requestIndex={requestIndex} />}
      {request?.kind === "error" && (
        <Answer query={{ kind: "request", requestIndex }}>{({ error }) => error && <ApiErrorNote error={error} />}</Answer>
      )}
      {isFault && request && (
        <Answer query={{ kind: "request", requestIndex }}>{({ cache }) => <CacheFacts request={request} cache={cache} />}</Answer>
      )}
    </div>
  );
}
