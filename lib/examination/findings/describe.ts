import type { Conversation } from "@/lib/analysis/analysis";
import { type Finding, getLeadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { findChatRecord } from "@/lib/analysis/read/chat-paths";
import { SEVERITIES, type Severity } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import { CAUSES, type Cause, findRecipeTopics, isClientEdit } from "@/lib/causes/causes";
import { type Explanation, findMissingNeeds } from "@/lib/causes/explain";
import { NO_CHARGES } from "@/lib/cost/figures";
import { type CacheFaultDetail, isCacheFault } from "@/lib/model/cache-faults";
import type { Author, FindingView } from "@/lib/protocol/results";
import { findBlockingFinding, findLastRequest, findRefusedEdit } from "@/lib/repair/stuck-request";
import {
  type Examination,
  type FullExamination,
  type HidesStages,
  revealStages,
  STAGES,
  selectConversations,
} from "../examination";
import { describeConsequence } from "./consequences";
import { planFindingFix } from "./finding-fix";
import { explainOccurrence, findOtherFixes } from "./fix-plan";
import { showOccurrencePath } from "./shown-paths";

/** Puts findings in order, and gives each its message, its cost and its fix. */

/** A finding as code outside the engine sees it. */
export interface DescribedFinding extends HidesStages<FullFinding> {
  /** What the client did, within the cause, such as `date`. Empty if no kind fits. */
  kind: string;
  view: FindingView;
  /** Set if the client speaks OpenAI's chat shape to a gateway. */
  shape?: "chat";
}

interface RankedFinding {
  finding: Finding<Cause>;
  /** The occurrence that represents the finding: its message, diff and fix are about this one. */
  occurrence: Occurrence<Cause>;
  /** The API refused the conversation's last request because of this finding. */
  stuck: boolean;
}

export interface FullFinding extends DescribedFinding, RankedFinding, Pick<Explanation, "makesRoom" | "cutsTurns"> {}

const AUTHOR_SENTENCES: Record<Author, string> = {
  gateway: "The edit is the gateway's: the client's log of the same calls does not have it.",
  client: "The edit is the client's: its own log has it too.",
  both: "The client makes this edit on some calls, and the gateway on others.",
};

/** A cache fault has one occurrence, which counts all the requests that show it. */
function countRequests(finding: Finding<Cause>): number {
  return isCacheFault(finding.cause)
    ? (getLeadingOccurrence(finding).detail as CacheFaultDetail).requests
    : finding.occurrences.length;
}

/** Writes the first sentence of a finding's message, such as "A tool was added at turn 3, and on 2 other requests." */
function writeOpening({ finding, occurrence }: RankedFinding, label: string, turn: number): string {
  if (isCacheFault(finding.cause)) {
    const requests = formatCount(countRequests(finding), "request");
    if (turn === 1) return `${label} (${requests}).`;
    return `${label} (${countRequests(finding) > 1 ? `${requests}, from turn` : "turn"} ${turn}).`;
  }
  if (!occurrence.part) return `${label} (turn ${turn}).`;
  const repeats = finding.occurrences.filter((other) => other !== occurrence && other.changes.length > 0).length;
  const again = occurrence.changes.length > 0 && repeats > 0 ? `, and on ${formatCount(repeats, "other request")}` : "";
  return `${label} at turn ${turn}${again}.`;
}

function describeFinding(ranked: RankedFinding, examination: FullExamination): FullFinding {
  const { finding, occurrence, stuck } = ranked;
  const { cause, severity } = finding;
  const request = examination.requestOf(occurrence.exchange);
  const explanation = explainOccurrence(occurrence, examination);
  const { kind, label, plainLabel, makesRoom, cutsTurns } = explanation;
  const madeBy = examination.findAuthor(finding);
  const sentences = [
    writeOpening(ranked, label, request.turn),
    describeConsequence(finding, occurrence, explanation, examination.target !== null),
    madeBy ? AUTHOR_SENTENCES[madeBy] : explanation.blameLibrary(),
  ];
  const { framework, language } = explanation.findSender();
  const shape = findChatRecord(occurrence.exchange) && "chat";
  const view: FindingView = {
    cause,
    kind,
    severity,
    stuck,
    conversationIndex: request.conversation.index,
    firstRequestIndex: request.index,
    path: showOccurrencePath(occurrence),
    title: CAUSES[cause].title,
    label,
    plainLabel,
    message: sentences.filter(Boolean).join(" "),
    occurrences: countRequests(finding),
    blocksLost: finding.blocks.size,
    ...(examination.charges.get(finding) ?? NO_CHARGES),
    fix: planFindingFix(occurrence, examination, explanation),
    madeBy,
    framework,
    language,
    lacks: findMissingNeeds(request, findOtherFixes(examination)),
    isClientEdit: isClientEdit({ cause, kind, severity, madeBy }),
    recipeTopics: findRecipeTopics({ cause, kind, severity, madeBy, shape }),
  };
  const described: FullFinding = {
    finding,
    occurrence,
    stuck,
    kind,
    makesRoom,
    cutsTurns,
    view,
    shape,
    [STAGES]: () => described,
  };
  return described;
}

/** Returns a sort key, lowest first: a finding that a conversation is stuck on comes first, then the worst severity. */
export function rankUrgency(stuck: boolean, severity: Severity): number {
  return stuck ? -1 : SEVERITIES.indexOf(severity);
}

function rankFindings(examination: FullExamination, conversations: Conversation[]): RankedFinding[] {
  const getUrgency = ({ stuck, finding }: RankedFinding): number => rankUrgency(stuck, finding.severity);
  const getPosition = ({ occurrence }: RankedFinding): number => examination.requestOf(occurrence.exchange).index;
  const ranked = conversations.flatMap((conversation) => {
    const findings = examination.getFindings(conversation);
    const blocking = findBlockingFinding(findings, findLastRequest(conversation), examination);
    return findings.map((finding) => {
      const stuck = finding === blocking;
      const refusedEdit = stuck ? findRefusedEdit(finding, examination) : undefined;
      return { finding, stuck, occurrence: refusedEdit ?? getLeadingOccurrence(finding) };
    });
  });
  return ranked.sort((a, b) => getUrgency(a) - getUrgency(b) || getPosition(a) - getPosition(b));
}

/** Describes the findings of the given conversations, or of all. They are sorted by `rankUrgency`, then earliest first. */
export function describeFindings(examination: Examination, conversationIndexes?: number[]): DescribedFinding[] {
  const full = revealStages(examination);
  return rankFindings(full, selectConversations(full, conversationIndexes)).map((ranked) => describeFinding(ranked, full));
}

/** Returns `describeFindings(examination)[findingIndex]` without describing the other findings. */
export function describeFindingAt(examination: Examination, findingIndex: number): DescribedFinding {
  const full = revealStages(examination);
  const ranked = rankFindings(full, full.conversations)[findingIndex];
  if (!ranked) throw new RangeError(`The examination has no finding ${findingIndex}.`);
  return describeFinding(ranked, full);
}
