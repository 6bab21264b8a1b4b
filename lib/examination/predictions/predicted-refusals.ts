import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { type Finding, getLeadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { getTroubles, type JudgedBlock, listBlocksOfTurns, listJudgedTurns } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import type { Cause } from "@/lib/causes/causes";
import type { LoggedRequest } from "@/lib/log/log";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import { type Examination, type FullExamination, revealStages } from "../examination";
import { explainOccurrence } from "../findings/fix-plan";
import { describeExpectedRefusal, type ExpectedRefusal } from "./expected-refusal";
import { ObstacleFinder } from "./obstacles";

/**
 * Picks, for each break, the logged request with which the API can confirm it.
 *
 * In `error` mode the API names only the first block that fails. So a request tests a break only if that break is what fails the
 * request's first failing block.
 *
 *     turn 3   `system` changes                block 1 fails first    tests `system_changed`
 *     turn 5   block 3's tool call is edited   block 1 fails first    the edit is hidden behind `system_changed`
 *     turn 7   blocks 1 and 2 are left out     block 4 fails first    tests `tool_input_changed`
 *
 * Invariant: a refusal is never credited to an edit if an earlier edit had already failed the same block. Edits that arrive in one
 * request and fail one block share its refusal, and `sharedWith` says so.
 */

/** One finding with the severity `break`. Exactly one of `refusal` and `obstacle` is set. */
export interface PredictedBreak {
  cause: Cause;
  kind: string;
  /** Holds log text, and is not masked. */
  label: string;
  /** The edit's path. */
  path: string | null;
  conversation: string;
  isSynthetic: boolean;
  /** False if the verdicts have no failing block for the finding, as when only the API's own error shows it. */
  isPrediction: boolean;
  /** The request to send, or else the first that shows the edit. */
  logged: LoggedRequest;
  turn: number;
  model: string | null;
  refusal: ExpectedRefusal | null;
  /** The fingerprints of the other edits that fail the same block in that request. */
  sharedWith: string[];
  /** Why no request of the log can test the break, as a sentence. */
  obstacle: string | null;
}

/** A request that tests a break, unless it has an obstacle. */
interface Candidate {
  request: AnalysedRequest;
  victim: JudgedBlock;
  /** The other edits that fail `victim`. */
  others: Occurrence[];
  obstacle: string | null;
}

const NO_PREDICTION = "No thinking block is predicted to fail for this finding, so token counting has nothing to confirm.";

const isFailing = ({ verdict }: JudgedBlock): boolean => verdict === "prefix_mismatch" || verdict === "bad_signature";
const toFingerprint = ({ finding, kind }: Occurrence): string => buildFingerprint(finding.cause, kind);

function listFailingBlocks({ judgement }: AnalysedRequest): JudgedBlock[] {
  const troubles = getTroubles(judgement);
  if (!troubles.has("prefix_mismatch") && !troubles.has("bad_signature")) return [];
  return listBlocksOfTurns(listJudgedTurns(judgement, "troubled")).filter(isFailing);
}

/** Applies a filter unless it would leave nothing. */
function narrow(edits: Occurrence[], keep: (edit: Occurrence) => boolean): Occurrence[] {
  const kept = edits.filter(keep);
  return kept.length > 0 ? kept : edits;
}

/**
 * Lists the edits that fail a block in this request, earliest first. Blame records only which edits ever harmed the block, so this
 * leaves out those that are yet to come or were undone. In doubt an edit stays, which can only withhold a confirmation.
 */
function listEditsBehind(victim: JudgedBlock, request: AnalysedRequest, { requestOf }: FullExamination): Occurrence[] {
  const getIndex = ({ exchange }: Occurrence): number => requestOf(exchange).index;
  const harms = request.conversation.findings.listHarms(victim.block);
  const made = harms.filter((edit) => edit.finding.severity === "break" && getIndex(edit) <= request.index);
  const fitting = narrow(made, ({ finding, part }) =>
    victim.verdict === "bad_signature"
      ? finding.cause === "signature_damaged"
      : part !== null && victim.likeness?.[part] === "differs",
  );
  const inEffect = narrow(fitting, ({ finding }) =>
    [...finding.harms.values()].some(({ requests }) => requests.has(request.exchange)),
  );
  // Nothing in a log can show that an edit which only the API saw was undone.
  const unexplained = made.filter(({ finding }) => finding.cause === "unexplained");
  return [...new Set([...inEffect, ...unexplained])].sort((a, b) => getIndex(a) - getIndex(b));
}

/** Lower is better: a request that tests the edit alone, then one that tests it with others, then one that cannot be sent. */
function rankCandidate(candidate: Candidate | undefined): number {
  if (!candidate) return 3;
  return candidate.obstacle ? 2 : Math.min(candidate.others.length, 1);
}

/** Goes through a conversation once, and keeps each break's best candidate and the first edit that hides it. */
function searchConversation(
  { requests }: Conversation,
  breaks: Finding<Cause>[],
  examination: FullExamination,
  obstacles: ObstacleFinder,
): { candidates: Map<Finding<Cause>, Candidate>; hiddenBy: Map<Finding<Cause>, Occurrence> } {
  const candidates = new Map<Finding<Cause>, Candidate>();
  const hiddenBy = new Map<Finding<Cause>, Occurrence>();
  for (const request of requests) {
    const open = breaks.filter((finding) => finding.blocks.size > 0 && rankCandidate(candidates.get(finding)) > 0);
    if (open.length === 0) break;
    const failing = listFailingBlocks(request);
    const [victim] = failing;
    const edits = victim ? listEditsBehind(victim, request, examination) : [];
    const [earliest] = edits;
    if (!victim || !earliest) continue;

    for (const finding of open) {
      const own = edits.find((edit) => edit.finding === finding);
      if (own?.exchange === earliest.exchange) {
        const candidate = { request, victim, others: edits.filter((edit) => edit !== own), obstacle: obstacles.find(request) };
        if (rankCandidate(candidate) < rankCandidate(candidates.get(finding))) candidates.set(finding, candidate);
      } else if (!hiddenBy.has(finding) && failing.some(({ block }) => finding.blocks.has(block)))
        hiddenBy.set(finding, earliest);
    }
  }
  return { candidates, hiddenBy };
}

function explainHidden(earlier: Occurrence): string {
  return `The API names only the first block that fails, and in every request with this edit ${toFingerprint(earlier)} fails a block first. Fix that, log a new run and confirm again.`;
}

function predictInConversation(
  conversation: Conversation,
  examination: FullExamination,
  obstacles: ObstacleFinder,
): PredictedBreak[] {
  const breaks = examination.getFindings(conversation).filter(({ severity }) => severity === "break");
  // An `unexplained` finding comes from the API's own report, even if its block fails later for a visible edit.
  const predicted = breaks.filter(({ cause }) => cause !== "unexplained");
  const { candidates, hiddenBy } = searchConversation(conversation, predicted, examination, obstacles);
  return breaks.map((finding) => {
    const occurrence = getLeadingOccurrence(finding);
    const { kind, label } = explainOccurrence(occurrence, examination);
    const candidate = candidates.get(finding);
    const hider = hiddenBy.get(finding);
    const request = candidate?.request ?? examination.requestOf(occurrence.exchange);
    const withoutCandidate = hider ? explainHidden(hider) : NO_PREDICTION;
    return {
      cause: finding.cause,
      kind,
      label,
      path: occurrence.path,
      conversation: conversation.id,
      isSynthetic: isSynthetic(conversation),
      isPrediction: Boolean(candidate ?? hider),
      logged: request.exchange.logged,
      turn: request.turn,
      model: request.judgement.model,
      refusal: candidate && !candidate.obstacle ? describeExpectedRefusal(request, candidate.victim) : null,
      sharedWith: [...new Set(candidate?.others.map(toFingerprint))],
      obstacle: candidate ? candidate.obstacle : withoutCandidate,
    };
  });
}

/** Lists the breaks of a log that was examined without a target. The result keeps nothing of the examination in memory. */
export function listPredictedBreaks(examination: Examination): PredictedBreak[] {
  const full = revealStages(examination);
  const obstacles = new ObstacleFinder(full.content);
  return full.conversations.flatMap((conversation) => predictInConversation(conversation, full, obstacles));
}
