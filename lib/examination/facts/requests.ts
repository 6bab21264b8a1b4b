import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { listReplayedBlocks } from "@/lib/analysis/judge/fate";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { findChatRecord, toClientPath } from "@/lib/analysis/read/chat-paths";
import { pluck } from "@/lib/base/maps";
import type { LinkReason, Reported, RequestKind, Verdict } from "@/lib/base/vocabulary";
import type { LoggedRequest, MarkedRequest } from "@/lib/log/log";
import type { ErrorExplanation } from "@/lib/model/api-error";
import type { Effort } from "@/lib/model/api-terms";
import type { RepairedRequest } from "@/lib/protocol/results";
import { explainNoChatRepair } from "@/lib/repair/chat-removal";
import { repairRequest } from "@/lib/repair/repair-request";
import { type Examination, type FullExamination, getRequest, revealStages } from "../examination";

/** What code outside the engine may know about one call to the API. */
export interface RequestFacts {
  /** The request's position in the examination, which orders requests by time. */
  index: number;
  conversationIndex: number;
  /** Counts the conversation's turns from 1. A request that got no reply has the number of the next turn. */
  turn: number;
  kind: RequestKind;
  /** The record that was judged. If the log has the call more than once, this is the record nearest to the API. */
  logged: LoggedRequest;
  /** The log's other records of the same call, such as the client's side of a gateway. */
  otherRecords: LoggedRequest[];
  /** The model that the request was judged for: the target if there is one, else the model that served it. */
  model: string | null;
  effort: Effort;
  /** The request whose reply this one continues. `inferred` is true if no signature or id proves the link. */
  parent: { index: number; reason: LinkReason; inferred: boolean } | null;
  /** The request names an earlier reply with `previous_message_id`, and does not resend the history. */
  continuesThread: boolean;
  /** The API's error, if it answered with one. It holds log text, and is not masked. */
  error: ErrorExplanation | null;
  /** The request got a 400 for a prefix mismatch that an older account would have let through. */
  isRefusedAsNewAccount: boolean;
}

/** A thinking block in the body of a request. */
export interface BlockVerdict {
  path: string;
  verdict: Verdict;
  /** What the API said that it did with the block, if anything. */
  reported: Reported | null;
}

export function isRefusedAsNewAccount({ exchange }: AnalysedRequest): boolean {
  const { error, mismatchBehavior, behaviorUnknown, rules } = exchange;
  return error?.kind === "prefix_mismatch" && mismatchBehavior === null && !behaviorUnknown && rules.check === "newer_accounts";
}

export function readRequestFacts(request: AnalysedRequest, { requestOf }: FullExamination): RequestFacts {
  const { exchange, link } = request;
  return {
    index: request.index,
    conversationIndex: request.conversation.index,
    turn: request.turn,
    kind: exchange.kind,
    logged: exchange.logged,
    otherRecords: pluck(exchange.others, "logged"),
    model: request.judgement.model,
    effort: request.effort,
    parent: link && { index: requestOf(link.parent).index, reason: link.reason, inferred: link.inferred },
    continuesThread: exchange.continuesId !== null,
    error: exchange.error,
    isRefusedAsNewAccount: isRefusedAsNewAccount(request),
  };
}

/** Lists every request in order of time. The facts point at the log's records, and copy none of their content. */
export function listRequests(examination: Examination): RequestFacts[] {
  const full = revealStages(examination);
  return full.requests.map((request) => readRequestFacts(request, full));
}

/** Lists the thinking blocks in a request's body, in order. A thread continuation sends none. */
export function listSentBlocks(examination: Examination, requestIndex: number): BlockVerdict[] {
  const request = getRequest(revealStages(examination), requestIndex);
  if (request.exchange.continuesId !== null) return [];
  return listReplayedBlocks(request).map(({ placed, verdict, reported }) => ({
    path: toClientPath(request.exchange, placed.path),
    verdict,
    reported,
  }));
}

/** Lists the record on which each call was judged, marked with whether a simulator answered its conversation. */
export function listJudgedRecords(examination: Examination): MarkedRequest[] {
  const { conversations, requests } = revealStages(examination);
  const synthetic = new Set(conversations.filter(isSynthetic));
  return requests.map(({ exchange, conversation }) => ({ synthetic: synthetic.has(conversation), ...exchange.logged }));
}

/**
 * Returns a request's body without its failing thinking blocks. The body is exact, so its secrets are not masked. Throws for a
 * chat-shape client, with what to do instead.
 */
export function repairRequestAt(examination: Examination, requestIndex: number): RepairedRequest {
  const full = revealStages(examination);
  const request = getRequest(full, requestIndex);
  if (findChatRecord(request.exchange)) throw new Error(explainNoChatRepair(request));
  return repairRequest(request, full.content);
}
