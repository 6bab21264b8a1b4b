import { groupBy } from "@/lib/base/maps";
import { type Examination, listConversations } from "@/lib/engine";
import type { FindingView } from "@/lib/protocol/results";
import type { SessionView } from "@/lib/protocol/session-view";
import type { ReportedFinding } from "../report-types";

/**
 * Copies the leads of a report's findings to a report file's. The file examines the log again, perhaps in part and in separate
 * sessions, so positions in the two lists mean nothing to each other. A conversation's id is the same in both.
 *
 * The invariant: a finding gets leads only from the same kind of edit in the same conversation. If that is in doubt, it gets none.
 */

/** Returns the view with leads. `examination` is the one that the view was built from, and its mask is applied to them. */
export type AttachLeads = (view: SessionView, examination: Examination) => SessionView;

const buildKey = (conversation: string | undefined, { cause, kind }: Pick<FindingView, "cause" | "kind">): string =>
  `${cause} ${kind} ${conversation}`;

export function createLeadAttacher(reported: ReportedFinding[]): AttachLeads {
  if (!reported.some(({ sources }) => sources)) return (view) => view;
  const reportedByKey = groupBy(reported, (finding) => buildKey(finding.conversation, finding));
  return (view, examination) => {
    const conversations = listConversations(examination);
    const mask = examination.mask();
    function findReported(finding: FindingView): ReportedFinding | undefined {
      const alike = reportedByKey.get(buildKey(conversations[finding.conversationIndex]?.id, finding)) ?? [];
      // Two findings can show the same kind if one of them began as another kind. Their messages name their turns.
      const matches = alike.length > 1 ? alike.filter(({ message }) => mask.text(message) === finding.message) : alike;
      return matches.length === 1 ? matches[0] : undefined;
    }
    const findings = view.findings.map((finding) => {
      const { sources, testName } = findReported(finding) ?? {};
      // The report's leads are not masked under `--show-secrets`.
      return sources ? { ...finding, ...mask.answer({ sources, testName }) } : finding;
    });
    return { ...view, findings };
  };
}
