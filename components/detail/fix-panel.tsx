import type { ReactNode } from "react";
import { useAllows } from "@/components/session/answer";
import { useScreenState } from "@/components/session/screen-state";
import { Code, CodeBlock, Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import type { FindingView, Fix } from "@/lib/engine/types";
import { isHarmful } from "@/lib/model/vocabulary";
import { Repair } from "./repair";

export function FixText({ fix: { advice, snippet, betaHeaders } }: { fix: Fix }): ReactNode {
  return (
    <>
      <p>
        <Prose text={advice} />
      </p>
      {snippet && <CodeBlock code={snippet} className="max-h-64" />}
      {betaHeaders.length > 0 && (
        <p className="text-muted text-xs">
          Needs the header <Code>anthropic-beta: {betaHeaders.join(",")}</Code>
        </p>
      )}
    </>
  );
}

export function FixPanel({ finding, fix }: { finding: FindingView; fix: Fix }): ReactNode {
  const { session, reader } = useScreenState();
  const stuckAt = session.conversations[finding.conversationIndex]?.repairRequestIndex;
  const allowed = useAllows("repair");
  const repairable = allowed && stuckAt !== undefined;
  return (
    <Panel title="The fix" badge={<span className="text-muted text-xs">{finding.title}</span>}>
      <div className="wrap-anywhere flex flex-col gap-2 px-3 pb-3">
        <FixText fix={fix} />
        {fix.rollout && isHarmful(finding) && (
          <p className="text-muted text-xs">
            <Prose text={fix.rollout} />
          </p>
        )}
        {(fix.rescue || repairable) && (
          <div className="mt-1 flex flex-col items-start gap-2 border-t pt-2">
            <p>
              <strong className="font-semibold">To keep this conversation going: </strong>
              <Prose text={fix.rescue ?? "Send its last request without the blocks that fail."} />
            </p>
            {repairable && <Repair requestIndex={stuckAt} />}
            {!allowed && (
              <p className="text-muted text-xs">This {reader.medium} holds no request, repaired or not. Its owner has the log.</p>
            )}
          </div>
        )}
      </div>
    </Panel>
  );
}
