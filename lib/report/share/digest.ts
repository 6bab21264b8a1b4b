import type { ShareLevel } from "@/lib/base/vocabulary";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import { listOwnChanges } from "@/lib/view/diff-sides";
import type { Ask } from "./at-level";

const MAX_FINDINGS = 20;

/** Collects a session's view and the diffs of its worst findings. `ask` must already be limited to `level`. */
export async function buildDigest(ask: Ask, level: ShareLevel, target?: string): Promise<SessionDigest> {
  const view = await ask({ kind: "view", target });
  const changes: SessionDigest["changes"] = [];
  for (const [findingIndex, finding] of view.findings.slice(0, MAX_FINDINGS).entries()) {
    const editIndex = view.edits.findIndex(
      (edit) => edit.findingIndex === findingIndex && edit.requestIndex === finding.firstRequestIndex,
    );
    if (editIndex < 0) continue;
    const comparison = await ask({ kind: "edit", editIndex, target });
    changes.push({ findingIndex, changes: listOwnChanges(finding, comparison) });
  }
  return { format: "prefixscope-digest", version: 1, level, view, changes };
}
