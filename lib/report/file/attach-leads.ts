import { groupBy } from "@/lib/base/maps";
import { type Examination, listConversations, listRequests } from "@/lib/engine";
import type { FindingView } from "@/lib/protocol/results";
import type { SessionView } from "@/lib/protocol/session-view";
import type { ReportedFinding } from "../report-types";

/**
 * Copies the leads of a report's findings to a report file's. The file examines the log again, perhaps in part and in separate
 * sessions, so positions in the two lists mean nothing to each other. Nor do a session's own conversation ids: two conversations
 * that open alike are "a1" and "a1-2" in the report, and each is "a1" when examined alone. So ids are taken from before the split.
 *
 * The invariant: a finding gets leads only from the same kind of edit in the same conversation. If that is in doubt, it gets none.
 */

/** Returns the view with leads. `examination` is the one that the view was built from, and its mask is applied to them. */
export type AttachLeads = (view: SessionView, examination: Examination) => SessionView;

const buildKey = (conversation: string | undefined, { cause, kind }: Pick<FindingView, "cause" | "kind">): string =>
  `${cause} ${kind} ${conversation}`;

/** `undivided` examines all of the file's sessions together. */
export function createLeadAttacher(reported: ReportedFinding[], undivided: Examination): AttachLeads {
  if (!reported.some(({ sources }) => sources)) return (view) => view;
  const reportedByKey = groupBy(reported, (finding) => buildKey(finding.conversation, finding));
  const conversations = listConversations(undivided);
  const conversationIds = new Map(
    listRequests(undivided).map(({ logged, conversationIndex }) => [logged.key, conversations[conversationIndex]?.id]),
  );
  return (view, examination) => {
    const requests = listRequests(examination);
    const mask = examination.mask();
    function findReported(finding: FindingView): ReportedFinding | undefined {
      const conversation = conversationIds.get(requests[finding.firstRequestIndex]?.logged.key ?? "");
      const alike = reportedByKey.get(buildKey(conversation, finding)) ?? [];
      // Two findings can show the same kind if one of them began as another kind. Their messages name their turns.
      const matches = alike.length > 1 ? alike.filter(({ message }) => mask.text(message) === finding.message) : alike;
      return matches.length === 1 ? matches[0] : undefined;
    }
    const findings = view.findings.map((finding) => {
      const { sources, testName } = findReported(finding) ?? {};

      return sources ? { ...finding, ...mask.answer({ sources, testName }) } : finding;
    });
    return { ...view, findings };
  };
}
