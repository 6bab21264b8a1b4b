import { useScreenState } from "@/components/session/screen-state";
import { useAnswer } from "@/lib/client/session-data";
import type { FindingView, RequestDiff } from "@/lib/protocol/results";
import { pointAtFinding } from "@/lib/view/timeline/selection";

interface FindingDiff {
  /** Null if the finding has no edit, or its diff is not at hand. */
  diff: RequestDiff | null;
  /** The diff is loading, or failed to load. */
  isMissing: boolean;
}

/** Loads the diff of the edit that represents a finding. Secrets stay masked even while the panes reveal them. */
export function useFindingDiff(finding: FindingView): FindingDiff {
  const { reader, session, outline } = useScreenState();
  const { editIndex } = pointAtFinding(outline, session.findings.indexOf(finding));
  const { data, isPlaceholderData } = useAnswer(reader, session, editIndex === null ? null : { kind: "edit", editIndex }, false);
  if (editIndex === null) return { diff: null, isMissing: false };
  // Placeholder data is the previous finding's diff.
  return data && !isPlaceholderData ? { diff: data.answer, isMissing: false } : { diff: null, isMissing: true };
}
