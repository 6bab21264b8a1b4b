import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { Fact, Facts } from "@/components/session/facts";
import { Outcome } from "@/components/session/outcome";
import { useScreenState } from "@/components/session/screen-state";
import { Notice } from "@/components/ui/notice";
import type { BlockRun } from "@/lib/protocol/results";
import { isPredicted, STATE_MEANINGS, stateOf, VERDICT_LABELS } from "@/lib/view/timeline/block-state";
import { requestName } from "@/lib/view/timeline/names";
import { runAt } from "@/lib/view/timeline/outline";
import { atBlock } from "@/lib/view/timeline/selection";
import { ComparisonView } from "./comparison-view";
import { EditLinks, SelectLink } from "./select-link";

function ApiWord({ run, requestIndex }: { run: BlockRun; requestIndex: number }): ReactNode {
  const { target } = useScreenState().session;
  if (target) return "The target was never asked.";
  if (run.reported) return <>It reported the block as {run.reported}.</>;
  return (
    <Answer query={{ kind: "request", requestIndex }}>
      {({ hasReport }) => (hasReport ? "Its report does not name this block." : "Nothing about this block is in the log.")}
    </Answer>
  );
}

/** One block in one request: our verdict and the API's word, side by side and never merged. */
export function BlockPane({ blockIndex }: { blockIndex: number }): ReactNode {
  const { reader, session, selection } = useScreenState();
  const { requestIndex } = selection;
  const block = session.blocks[blockIndex];
  if (!block) return null;
  const { producerIndex, editIndexes, inferred, redacted } = block;
  const run = runAt(block, requestIndex);
  const mismatched = run?.verdict === "prefix_mismatch" || run?.verdict === "unchecked_mismatch";

  return (
    <div className="flex flex-col gap-3">
      <Facts>
        <Fact name={`At ${requestName(session.requests[requestIndex])}`}>
          {run ? (
            <>
              <Outcome outcome={run} />{" "}
              {isPredicted(run) ? "This follows from the log's contents." : STATE_MEANINGS[stateOf(run)]}
            </>
          ) : producerIndex === requestIndex ? (
            STATE_MEANINGS.produced
          ) : (
            "This request does not hold the block."
          )}
        </Fact>
        <Fact name="Our verdict">{run?.verdict && `${VERDICT_LABELS[run.verdict]}.`}</Fact>
        <Fact name="The API">{run?.verdict && <ApiWord run={run} requestIndex={requestIndex} />}</Fact>
        <Fact name="Produced">
          {producerIndex === undefined ? (
            "By a request that is not in the log."
          ) : (
            <SelectLink to={atBlock(blockIndex, producerIndex)}>At {requestName(session.requests[producerIndex])}</SelectLink>
          )}
          {inferred && " (inferred: that reply is not in the log in full)"}
          {redacted && " (as redacted thinking)"}
        </Fact>
        <Fact name="Affected by">{editIndexes && <EditLinks editIndexes={editIndexes} />}</Fact>
      </Facts>
      {run?.disagrees && (
        <Notice tone="risk">
          The API's report contradicts our verdict. The request may have changed after it was logged, or the API's rule may differ
          from ours.
        </Notice>
      )}
      {mismatched && (
        <Answer query={{ kind: "block", blockIndex, requestIndex }}>
          {(comparison) => (
            <>
              {reader.medium === "file" && comparison.toIndex !== requestIndex && (
                <p className="mb-2 text-muted text-xs">
                  To stay small, this file compares the block only with the request where this began.
                </p>
              )}
              <ComparisonView
                comparison={comparison}
                sides={["When produced", "When replayed"]}
                empty={<p>The content before it is the same. What differs is the thinking block that stands before it.</p>}
              />
            </>
          )}
        </Answer>
      )}
    </div>
  );
}
