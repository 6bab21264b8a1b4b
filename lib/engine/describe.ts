import type { Conversation } from "@/lib/analysis/analyse";
import { type Finding, leadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { type Explanation, explain } from "@/lib/causes/explain";
import { NO_CHARGES } from "@/lib/model/cost-figures";
import { pluck } from "@/lib/model/maps";
import { SEVERITIES, type Severity } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";
import { effectOf, harmDone } from "./consequences";
import type { Examination } from "./examine";
import type { FindingView, Fix } from "./types";

export interface DescribedFinding {
  finding: Finding<Cause>;
  /** The occurrence that stands for it, and its kind. */
  occurrence: Occurrence<Cause>;
  kind: string;
  view: FindingView;
}

export function explainOccurrence(occurrence: Occurrence<Cause>, { requestOf }: Examination): Explanation {
  const { cause, occurrences } = occurrence.finding;
  return explain(cause, { ...occurrence, request: requestOf(occurrence.exchange), details: pluck(occurrences, "detail") });
}

/** Only a conversation that can get a 400 needs rescuing. */
function fixOf({ fix, rescue }: Explanation, severity: Severity): Fix | null {
  const { advice, snippet = null, betaHeaders = [] } = fix() ?? {};
  return advice === undefined ? null : { advice, snippet, betaHeaders, rescue: severity === "break" ? rescue() : null };
}

function describe(finding: Finding<Cause>, examination: Examination): DescribedFinding {
  const occurrence = leadingOccurrence(finding);
  const { conversation, turn, index } = examination.requestOf(occurrence.exchange);
  const explanation = explainOccurrence(occurrence, examination);
  const { kind, label, plainLabel } = explanation;
  const { cause, severity, occurrences, blocks } = finding;
  const { title, when = "at" } = CAUSES[cause];
  const recurs = occurrence.changes.length > 0 && occurrences.length > 1;
  const again = recurs ? `, and on ${counted(occurrences.length - 1, "other request")}` : "";
  const opening = occurrence.part ? `${label} ${when} turn ${turn}${again}.` : `${label} (turn ${turn}).`;
  const consequence = blocks.size > 0 ? harmDone(finding, conversation, examination) : effectOf(finding, explanation);
  const view: FindingView = {
    cause,
    severity,
    conversationIndex: conversation.index,
    firstRequestIndex: index,
    path: occurrence.path,
    title,
    label,
    plainLabel,
    message: `${opening} ${consequence}`.trimEnd(),
    occurrences: occurrences.length,
    blocksLost: blocks.size,
    ...(examination.charges.get(finding) ?? NO_CHARGES),
    fix: fixOf(explanation, severity),
  };
  return { finding, occurrence, kind, view };
}

/** Worst first, then earliest. */
export function describeFindings(examination: Examination, some?: Conversation[]): DescribedFinding[] {
  const rank = ({ view }: DescribedFinding): number => SEVERITIES.indexOf(view.severity);
  return (some ?? examination.conversations)
    .flatMap((conversation) => examination.findingsOf(conversation).map((finding) => describe(finding, examination)))
    .sort((a, b) => rank(a) - rank(b) || a.view.firstRequestIndex - b.view.firstRequestIndex);
}
