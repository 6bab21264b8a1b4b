import { formatCount, formatList, toExcerpt } from "@/lib/base/words";
import type { SecretMask } from "@/lib/engine";
import { getHost, type LoggedRequest } from "@/lib/log/log";
import { explainApiError } from "@/lib/model/api-error";
import { type AnswerMeaning, isFromSimulator, judgeAnswer } from "./agreement";
import type { CountRequest, Plan, PlannedEdit } from "./plan";
import type { NoAnswer, UpstreamAnswer } from "./upstream";

/** Sends a plan's requests, and puts the answers together into what `confirm` reports. */

export interface RequestPlace {
  file: string;
  /** Counts the file's requests from 0, as in `check --json`. */
  index: number;
  line: number | null;
  turn: number;
}

/** `agrees_jointly`: several edits fail the refused block. `planned` appears only in a dry run. */
export type BreakOutcome = AnswerMeaning["outcome"] | "agrees_jointly" | "not_asked" | "planned";

/** An entry of `breaks` in `confirm --json`. */
export interface ConfirmedBreak {
  outcome: BreakOutcome;
  cause: string;
  kind: string;
  label: string;
  /** False for a break that predicts no block to fail. Such a break has no part in the overall outcome. */
  predicted: boolean;
  /** The conversation that stands for all `conversations` with this edit. */
  conversation: string;
  conversations: number;
  request: RequestPlace;
  /** The block that the API should refuse. */
  block: { path: string; verdict: string } | null;
  answer: { status: number; requestId: string | null; message: string } | null;
  reason: string;
  notes: string[];
}

export type OverallOutcome = "agrees" | "disagrees" | "unsettled" | "nothing_predicted" | "planned";

/** A request that was sent. */
export interface Attempt {
  answer: UpstreamAnswer | NoAnswer;
  agreement: AnswerMeaning;
}

export interface ReportContext {
  /** Null in a dry run. */
  attempts: Map<CountRequest, Attempt> | null;
  upstreamHost: string;
  mask: SecretMask;
}

const MAX_MESSAGE_LENGTH = 500;

export const toRequestPlace = ({ logged, turn }: { logged: LoggedRequest; turn: number }): RequestPlace => ({
  ...logged.place,
  turn,
});

/** Sends the requests one by one, and stops at an answer that the rest would get too, such as a 401. */
export async function sendRequests(
  { requests }: Plan,
  send: (request: CountRequest) => Promise<UpstreamAnswer | NoAnswer>,
): Promise<Map<CountRequest, Attempt>> {
  const attempts = new Map<CountRequest, Attempt>();
  for (const request of requests) {
    const answer = await send(request);
    const agreement = judgeAnswer(request, answer);
    attempts.set(request, { answer, agreement });
    if (agreement.stopsRun) break;
  }
  return attempts;
}

/** An error can quote the prompt. It is masked before it is cut, because half a secret matches no pattern. */
function describeAnswer({ status, requestId, text }: UpstreamAnswer, mask: SecretMask): ConfirmedBreak["answer"] {
  const masked = mask.text(text);
  const message = status === 200 ? masked : explainApiError(masked).message;
  return { status, requestId, message: toExcerpt(mask.text(message).trim(), MAX_MESSAGE_LENGTH) };
}

/** Lists the limits of what an answer shows. */
function listNotes(
  { example, conversations }: PlannedEdit,
  request: CountRequest,
  attempt: Attempt,
  upstreamHost: string,
): string[] {
  const { refusal, logged } = request;
  const agrees = attempt.agreement.outcome === "agrees";
  const bySimulator = "status" in attempt.answer && isFromSimulator(attempt.answer);
  const loggedHost = getHost(logged);
  const skipsGateway = ![null, upstreamHost, "api.anthropic.com"].includes(loggedHost) && !bySimulator;
  return [
    agrees &&
      example.sharedWith.length > 0 &&
      `${formatList(example.sharedWith)} fails the same block. One edit is enough for a refusal, so the answer does not show that each is a break.`,
    agrees &&
      skipsGateway &&
      !refusal.followsIntactBlock &&
      "The logged calls went to another host. If a gateway there rewrites every request, the API refuses this block even without the edit.",
    refusal.path !== refusal.errorPath &&
      `The API counts this block as ${refusal.errorPath}, because it merges system-role messages and repeated roles.`,
    refusal.turnsThinkingOn && "The request had thinking off, which rules out error mode. It was sent with adaptive thinking.",
    conversations > 1 &&
      `The API was not asked about the ${formatCount(conversations - 1, "other conversation")} with this edit.`,
    bySimulator && "The simulator gave this answer. It follows the documented rules, and is not the API.",
  ].filter((note) => note !== false);
}

function describeOutcome(
  edit: PlannedEdit,
  { attempts, upstreamHost, mask }: ReportContext,
): Pick<ConfirmedBreak, "outcome" | "answer" | "reason" | "notes"> {
  const unsent = { answer: null, notes: [] };
  if ("whyNot" in edit) return { outcome: "not_asked", reason: edit.whyNot, ...unsent };
  if (!attempts) return { outcome: "planned", reason: "A dry run sends nothing.", ...unsent };
  const attempt = attempts.get(edit.request);
  if (!attempt) return { outcome: "not_asked", reason: "Sending stopped at an earlier request's error.", ...unsent };
  const { answer, agreement } = attempt;
  const isShared = agreement.outcome === "agrees" && edit.example.sharedWith.length > 0;
  return {
    outcome: isShared ? "agrees_jointly" : agreement.outcome,
    answer: "status" in answer ? describeAnswer(answer, mask) : null,
    reason: agreement.reason,
    notes: listNotes(edit, edit.request, attempt, upstreamHost),
  };
}

export function describeBreak(edit: PlannedEdit, context: ReportContext): ConfirmedBreak {
  const { cause, kind, label, isPrediction, conversation, refusal } = edit.example;
  return {
    cause,
    kind,
    label,
    predicted: isPrediction,
    conversation,
    conversations: edit.conversations,
    request: toRequestPlace(edit.example),
    block: refusal && { path: refusal.path, verdict: refusal.verdict },
    ...describeOutcome(edit, context),
  };
}

export const isAgreed = ({ outcome }: ConfirmedBreak): boolean => outcome === "agrees" || outcome === "agrees_jointly";

/** The API agrees only if it was asked about every predicted break, and refused each predicted block. */
export function decideOverallOutcome(breaks: ConfirmedBreak[]): OverallOutcome {
  const predicted = breaks.filter((entry) => entry.predicted);
  if (predicted.length === 0) return "nothing_predicted";
  if (predicted.some(({ outcome }) => outcome === "planned")) return "planned";
  if (predicted.some(({ outcome }) => outcome === "disagrees")) return "disagrees";
  return predicted.every(isAgreed) ? "agrees" : "unsettled";
}
