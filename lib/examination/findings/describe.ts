import type { Conversation } from "@/lib/analysis/analysis";
import { type Finding, leadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { counted } from "@/lib/base/words";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { lackedBy } from "@/lib/causes/explain";
import { NO_CHARGES } from "@/lib/cost/figures";
import { SEVERITIES, type Severity } from "@/lib/model/vocabulary";
import type { Author, FindingView } from "@/lib/protocol/results";
import { frameworkOf } from "@/lib/recipes/frameworks";
import { findRefusedEdit, lastRequest, stuckOn } from "@/lib/repair/stuck-request";
import type { Examination } from "../examine";
import { consequenceOf } from "./consequences";
import { planFindingFix } from "./finding-fix";
import { explainOccurrence, findOtherFixes } from "./fix-plan";

/** What decides a finding's place in a list. */
export interface RankedFinding {
  finding: Finding<Cause>;
  /** The occurrence that stands for it. */
  occurrence: Occurrence<Cause>;
  /** Its conversation is stuck on it. */
  stuck: boolean;
}

export interface DescribedFinding extends RankedFinding {
  /** Of the occurrence. */
  kind: string;
  /** It is a trim, a summary or a pruning. */
  makesRoom: boolean;
  view: FindingView;
}

const AUTHORS: Record<Author, string> = {
  gateway: "The edit is the gateway's: the client's log of the same calls does not have it.",
  client: "The edit is the client's: its own log has it too.",
  both: "The client makes this edit on some calls, and the gateway on others.",
};

export function describeFinding({ finding, occurrence, stuck }: RankedFinding, examination: Examination): DescribedFinding {
  const request = examination.requestOf(occurrence.exchange);
  const { conversation, turn, index } = request;
  const explanation = explainOccurrence(occurrence, examination);
  const { kind, label, plainLabel } = explanation;
  const { cause, severity, occurrences, blocks } = finding;
  const { title, when = "at" } = CAUSES[cause];
  const others = occurrences.filter((other) => other !== occurrence && other.changes.length > 0).length;
  const again = occurrence.changes.length > 0 && others > 0 ? `, and on ${counted(others, "other request")}` : "";
  const opening = occurrence.part ? `${label} ${when} turn ${turn}${again}.` : `${label} (turn ${turn}).`;
  const consequence = consequenceOf(finding, occurrence, explanation, examination.target !== null);
  const madeBy = examination.authorOf(finding);
  const view: FindingView = {
    cause,
    kind,
    severity,
    stuck,
    conversationIndex: conversation.index,
    firstRequestIndex: index,
    path: occurrence.path,
    title,
    label,
    plainLabel,
    message: [opening, consequence, madeBy && AUTHORS[madeBy]].filter(Boolean).join(" "),
    occurrences: occurrences.length,
    blocksLost: blocks.size,
    ...(examination.charges.get(finding) ?? NO_CHARGES),
    fix: planFindingFix(occurrence, examination, explanation),
    madeBy,
    framework: frameworkOf(request.exchange.logged, request.exchange.params),
    lacks: lackedBy(request, findOtherFixes(examination)),
  };
  return { finding, occurrence, stuck, kind, makesRoom: explanation.makesRoom, view };
}

/** Lower comes first: what a conversation is stuck on, then the worst. */
export const urgencyOf = (stuck: boolean, severity: Severity): number => (stuck ? -1 : SEVERITIES.indexOf(severity));

/** By urgency, and then the earliest first. */
export function rankFindings(examination: Examination, some: Conversation[] = examination.conversations): RankedFinding[] {
  const urgency = ({ stuck, finding }: RankedFinding): number => urgencyOf(stuck, finding.severity);
  const time = ({ occurrence }: RankedFinding): number => examination.requestOf(occurrence.exchange).index;
  return some
    .flatMap((conversation) => {
      const findings = examination.findingsOf(conversation);
      const culprit = stuckOn(findings, lastRequest(conversation), examination);
      return findings.map((finding) => {
        const stuck = finding === culprit;
        return { finding, stuck, occurrence: (stuck && findRefusedEdit(finding, examination)) || leadingOccurrence(finding) };
      });
    })
    .sort((a, b) => urgency(a) - urgency(b) || time(a) - time(b));
}

/** In the order of `rankFindings`. */
export function describeFindings(examination: Examination, some?: Conversation[]): DescribedFinding[] {
  return rankFindings(examination, some).map((ranked) => describeFinding(ranked, examination));
}
