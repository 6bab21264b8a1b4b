import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { Fact, Facts } from "@/components/session/facts";
import { Outcome } from "@/components/session/outcome";
import { useScreenState } from "@/components/session/screen-state";
import { Notice } from "@/components/ui/notice";
import type { BlockRun } from "@/lib/protocol/results";
import { getBlockState, isPredicted, STATE_MEANINGS, VERDICT_LABELS } from "@/lib/view/timeline/block-state";
import { nameRequest } from "@/lib/view/timeline/names";
import { findRun } from "@/lib/view/timeline/outline";
import { pointAtBlock } from "@/lib/view/timeline/selection";
import { ComparisonView } from "./comparison-view";
import { EditLinks, SelectLink } from "./select-link";

function ApiReport({ run, requestIndex }: { run: BlockRun; requestIndex: number }): ReactNode {
  const { target } = useScreenState().session;
  if (target) return "Nothing: this is a prediction, and no request was sent to the target model.";
  if (run.reported) return <>The block was {run.reported}.</>;
  return (
    <Answer query={{ kind: "request", requestIndex }}>
      {({ hasReport }) => (hasReport ? "No problem with this block." : "Not known: the log has no report for this request.")}
    </Answer>
  );
}

/**
 * Shows one block in one request. Our verdict and the API's report stay on separate lines, so that a prediction never passes for
 * a fact.
 */
export function BlockPane({ blockIndex }: { blockIndex: number }): ReactNode {
  const { reader, session, selection } = useScreenState();
  const { requestIndex } = selection;
  const block = session.blocks[blockIndex];
  if (!block) return null;
  const { producerIndex, editIndexes, inferred, redacted } = block;
  const run = findRun(block, requestIndex);
  const isMismatch = run?.verdict === "prefix_mismatch" || run?.verdict === "unchecked_mismatch";
  const withoutRun = producerIndex === requestIndex ? STATE_MEANINGS.produced : "This request does not contain the block.";

  return (
    <div className="flex flex-col gap-3">
      <Facts>
        <Fact name={`At ${nameRequest(session.requests[requestIndex])}`}>
          {run ? (
            <>
              <Outcome outcome={run} />{" "}
              {isPredicted(run)
                ? "We worked this out from the requests; the API did not report it."
                : STATE_MEANINGS[getBlockState(run)]}
            </>
          ) : (
            withoutRun
          )}
        </Fact>
        <Fact name="Our verdict">{run?.verdict && `${VERDICT_LABELS[run.verdict]}.`}</Fact>
        <Fact name="The API reported">{run?.verdict && <ApiReport run={run} requestIndex={requestIndex} />}</Fact>
        <Fact name="Produced">
          {producerIndex === undefined ? (
            "By a request that is not in the log."
          ) : (
            <SelectLink to={pointAtBlock(blockIndex, producerIndex)}>
              At {nameRequest(session.requests[producerIndex])}
            </SelectLink>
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
      {isMismatch && (
        <Answer query={{ kind: "block", blockIndex, requestIndex }}>
          {(comparison) => (
            <>
              {reader.medium === "file" && comparison.toIndex !== requestIndex && (
                <p className="mb-2 text-muted text-xs">
                  To stay small, this file compares the block only with the first request where it failed in this way.
                </p>
              )}
              <ComparisonView
                comparison={comparison}
                sides={["When produced", "When sent back"]}
                empty={
                  <p>The content before this block is unchanged. What differs is the thinking block that comes before it.</p>
                }
              />
            </>
          )}
        </Answer>
      )}
    </div>
  );
}
