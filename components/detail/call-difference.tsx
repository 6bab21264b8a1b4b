import type { ReactNode } from "react";
import { MaskedDiffNote } from "@/components/session/reveal";
import type { RequestDiff } from "@/lib/protocol/results";
import { ChangeView } from "./change-view";

/**
 * Shows where a call's prompt first differs from that of a call in another conversation, which may belong to another session.
 * Nothing was edited, so the changes lose the labels that describe them as edits.
 */
export function CallDifference({ comparison: { changes } }: { comparison: RequestDiff }): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      {[...changes.entries()].map(([index, change]) => (
        <ChangeView
          key={index}
          change={{ ...change, label: "Where the two prompts first differ" }}
          before="An earlier call, in another conversation"
          after="This call"
          laterFirst={false}
        />
      ))}
      <MaskedDiffNote changes={changes} />
    </div>
  );
}
