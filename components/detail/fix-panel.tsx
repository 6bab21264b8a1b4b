import { type ReactNode, useMemo } from "react";
import { Answer, useAllows } from "@/components/session/answer";
import { useScreenState } from "@/components/session/screen-state";
import { Code, CodeBlock, Prose } from "@/components/ui/code-block";
import { CopyButton } from "@/components/ui/copy-button";
import { Panel } from "@/components/ui/panel";
import { isHarmful } from "@/lib/base/vocabulary";
import type { FindingView, Fix } from "@/lib/protocol/results";
import { writeAgentTask } from "@/lib/view/finding/agent-task";
import { useFramework } from "./recipes";
import { Repair } from "./repair";
import { useFindingDiff } from "./use-finding-diff";

export function FixText({ fix: { advice, snippet, betaHeaders } }: { fix: Fix }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <p>
        <Prose text={advice} />
      </p>
      {snippet && <CodeBlock code={snippet} className="max-h-64" />}
      {betaHeaders.length > 0 && (
        <p className="text-muted text-xs">
          Needs the header <Code>anthropic-beta: {betaHeaders.join(",")}</Code>
        </p>
      )}
    </div>
  );
}

/**
 * A finding can cover several edits, and each later edit has its own fix: the fix for a second change of date quotes the second
 * date. The first edit shows the finding's fix, which can have a part for each turn.
 */
function FixOfSelection({ finding, fix }: { finding: FindingView; fix: Fix }): ReactNode {
  const { editIndex, requestIndex } = useScreenState().selection;
  const isAllowed = useAllows("edit");
  if (!isAllowed || editIndex === null || requestIndex === finding.firstRequestIndex) return <FixText fix={fix} />;
  return <Answer query={{ kind: "edit", editIndex }}>{(edit) => <FixText fix={edit.fix ?? fix} />}</Answer>;
}

/** The text is ready before the click, because without the clipboard API a browser copies only during the click itself. */
function CopyForAgent({ finding }: { finding: FindingView }): ReactNode {
  const { level, target } = useScreenState().session;
  const { diff, isMissing } = useFindingDiff(finding);
  const framework = useFramework(finding);
  const task = useMemo(
    () => writeAgentTask({ finding, diff, framework, level, target }),
    [finding, diff, framework, level, target],
  );
  return <CopyButton text={task} label="Copy for a coding agent" disabled={isMissing} />;
}

export function FixPanel({ finding, fix }: { finding: FindingView; fix: Fix }): ReactNode {
  const { session, reader } = useScreenState();
  const { repairRequestIndex: stuckAt, whyNoRepair } = session.conversations[finding.conversationIndex] ?? {};
  const isAllowed = useAllows("repair");
  const canRepair = isAllowed && stuckAt !== undefined;
  return (
    <Panel title="The fix" description={finding.title} actions={<CopyForAgent finding={finding} />}>
      <div className="wrap-anywhere flex flex-col gap-2 px-3 pb-3">
        <FixOfSelection finding={finding} fix={fix} />
        {fix.rollout && isHarmful(finding) && (
          <p className="text-muted text-xs">
            <Prose text={fix.rollout} />
          </p>
        )}
        {(fix.rescue || canRepair) && (
          <div className="mt-1 flex flex-col items-start gap-2 border-t pt-2">
            <p>
              <strong className="font-semibold">To keep this conversation going: </strong>
              <Prose text={fix.rescue ?? "Send a repaired copy of its last request."} />
            </p>
            {canRepair && <Repair requestIndex={stuckAt} />}
            {!isAllowed && (
              <p className="text-muted text-xs">
                This {reader.medium} does not include the repaired request. Ask its owner, who has the log.
              </p>
            )}
          </div>
        )}
        {finding.stuck && whyNoRepair && !fix.rescue && (
          <p className="mt-1 border-t pt-2">
            <strong className="font-semibold">The request cannot be repaired. </strong>
            {whyNoRepair}
          </p>
        )}
      </div>
    </Panel>
  );
}
