import type { Conversation } from "@/lib/analysis/analyse";
import { type Finding, leadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { succeeded } from "@/lib/analysis/judge/verdicts";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { type Explanation, explain } from "@/lib/causes/explain";
import { NO_CHARGES } from "@/lib/model/cost-figures";
import { pluck } from "@/lib/model/maps";
import { SEVERITIES } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";
import { consequenceOf } from "./consequences";
import type { Examination } from "./examine";
import { lastRequest } from "./repair";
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

/** Only a conversation whose last request fails over this finding's blocks, or may, needs rescuing. */
function isStuck({ severity, harms }: Finding<Cause>, conversation: Conversation): boolean {
  const last = lastRequest(conversation);
  if (severity !== "break" || !last || last.hypothetical || succeeded(last.exchange)) return false;
  const unanswered = last.exchange.mismatchBehavior === null && last.exchange.logged.endpoint === "messages";
  return (["rejected", "to_reject", ...(unanswered ? (["to_drop"] as const) : [])] as const).some((harm) =>
    harms.get(harm)?.requests.has(last.exchange),
  );
}

function fixOf({ fix, rescue }: Explanation, stuck: boolean): Fix | null {
  const remedy = fix();
  return remedy ? { ...remedy, rescue: stuck ? rescue() : null } : null;
}

function describe(finding: Finding<Cause>, examination: Examination): DescribedFinding {
  const occurrence = leadingOccurrence(finding);
  const { conversation, turn, index } = examination.requestOf(occurrence.exchange);
  const explanation = explainOccurrence(occurrence, examination);
  const { kind, label, plainLabel } = explanation;
  const { cause, severity, occurrences, blocks } = finding;
  const { title, when = "at" } = CAUSES[cause];
  const others = occurrences.filter((other) => other !== occurrence && other.changes.length > 0).length;
  const again = occurrence.changes.length > 0 && others > 0 ? `, and on ${counted(others, "other request")}` : "";
  const opening = occurrence.part ? `${label} ${when} turn ${turn}${again}.` : `${label} (turn ${turn}).`;
  const consequence = consequenceOf(finding, occurrence, explanation, examination.target !== null);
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
    fix: fixOf(explanation, isStuck(finding, conversation)),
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
