import { Download, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/code-block";
import { CopyButton } from "@/components/ui/copy-button";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { formatCount, formatInteger } from "@/lib/base/words";
import { downloadText } from "@/lib/client/download";
import type { RepairedRequest } from "@/lib/protocol/results";
import { nameRequest } from "@/lib/view/timeline/names";

/** The body can be many megabytes, so it can be copied or downloaded but is never rendered. */
function Repaired({ body, removedPaths, restoredPaths, keptBlocks, unknownBlocks, cautions }: RepairedRequest): ReactNode {
  return (
    <div className="flex flex-col gap-3">
      <p>
        {restoredPaths.length > 0 && `The reply at ${restoredPaths.join(", ")} is put back as the API returned it. `}
        {(removedPaths.length > 0 || restoredPaths.length === 0) &&
          `${formatCount(removedPaths.length, "thinking block")} removed, ${formatInteger(keptBlocks)} kept.`}
        {cautions.length === 0 && " Everything else is as it was sent, and secrets are not masked."}
      </p>
      {removedPaths.length > 0 && <CodeBlock code={removedPaths.join("\n")} copy={false} className="max-h-40" />}
      {unknownBlocks > 0 && (
        <Notice tone="risk">
          The log cannot show whether {formatCount(unknownBlocks, "kept block")} will be accepted, so the API may still refuse the
          request.
        </Notice>
      )}
      {cautions.map((caution) => (
        <Notice key={caution} tone="risk">
          {caution}
        </Notice>
      ))}
      <DialogActions>
        <CopyButton text={body} size="md" label="Copy the body" />
        <Button variant="primary" onClick={() => downloadText("repaired-request.json", body, "application/json")}>
          <Download /> Download
        </Button>
      </DialogActions>
    </div>
  );
}

export function Repair({ requestIndex }: { requestIndex: number }): ReactNode {
  const { requests } = useScreenState().session;
  return (
    <Dialog
      title="Repaired request"
      description={`The body of ${nameRequest(requests[requestIndex])}, changed so that the API can accept it. The reasoning in a removed block is lost, and the edit still needs its fix.`}
      trigger={
        <Button size="sm">
          <Wrench /> Get the repaired request
        </Button>
      }
    >
      <Answer query={{ kind: "repair", requestIndex }}>{(repaired) => <Repaired {...repaired} />}</Answer>
    </Dialog>
  );
}
