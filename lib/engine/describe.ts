import type { Conversation } from "@/lib/analysis/analyse";
import { type Finding, leadingOccurrence } from "@/lib/analysis/blame/findings";
import { NO_CHARGES } from "@/lib/cost/price-log";
import { SEVERITIES } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";
import { fixFor } from "@/lib/report/fixes/fix";
import type { Naming } from "@/lib/report/name-change";
import { nameOccurrence } from "@/lib/report/name-occurrence";
import type { FindingView } from "@/lib/report/session-view";
import { consequenceOf } from "./consequences";
import type { Examination } from "./examine";

export interface DescribedFinding {
  finding: Finding;
  naming: Naming;
  view: FindingView;
}

function describe(finding: Finding, conversation: Conversation, examination: Examination): DescribedFinding {
  const occurrence = leadingOccurrence(finding);
  const request = examination.requestOf(occurrence.exchange);
  const naming = nameOccurrence(occurrence, examination);
  const { cause, severity, occurrences, blocks } = finding;
  const recurs = occurrence.changes.length > 0 && occurrences.length > 1;
  const again = recurs ? `, and on ${counted(occurrences.length - 1, "other request")}` : "";
  const when = `${cause === "tools_changed" ? "before" : "at"} turn ${request.turn}`;
  const opening = occurrence.part ? `${naming.specific} ${when}${again}.` : `${naming.specific} (turn ${request.turn}).`;
  return {
    finding,
    naming,
    view: {
      cause,
      severity,
      conversationIndex: conversation.index,
      firstRequestIndex: request.index,
      path: occurrence.path,
      label: naming.specific,
      plainLabel: naming.general,
      message: `${opening} ${consequenceOf(finding, conversation, examination)}`.trimEnd(),
      occurrences: occurrences.length,
      blocksLost: blocks.size,
      ...(examination.charges.get(finding) ?? NO_CHARGES),
      fix: fixFor(occurrence, request, naming.kind),
    },
  };
}

/** Worst first, then earliest. */
export function describeFindings(
  examination: Examination,
  conversations: Conversation[] = examination.conversations,
): DescribedFinding[] {
  const rank = ({ view }: DescribedFinding): number => SEVERITIES.indexOf(view.severity);
  return conversations
    .flatMap((conversation) =>
      [...conversation.findings.byCause.values()].map((finding) => describe(finding, conversation, examination)),
    )
    .sort((a, b) => rank(a) - rank(b) || a.view.firstRequestIndex - b.view.firstRequestIndex);
}
