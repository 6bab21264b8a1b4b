import type { Status } from "@/lib/base/vocabulary";
import type { CostFigures } from "@/lib/cost/figures";
import type { LogGap } from "@/lib/log/gaps";
import { explainNoRepair, findLastRequest, findRepairableRequest } from "@/lib/repair/stuck-request";
import { type Examination, getConversation, revealStages, selectConversations } from "../examination";
import { assessConversation } from "../health/status";

/** What code outside the engine may know about one conversation. */
export interface ConversationFacts {
  /** The conversation's position in the examination. */
  index: number;
  /** Derived from the first request, so it is the same wherever the conversation is examined. */
  id: string;
  status: Status;
  /** The number of requests that got a reply. */
  turns: number;
  /** The number of all requests, including those that failed or only counted tokens. */
  requests: number;
  firstRequestIndex: number;
}

/** Where a conversation stands at the end of the log. */
export interface ConversationEnd {
  /** The last request, leaving out token counts and a retry of a refused body that only met an outage. */
  lastRequestIndex: number | undefined;
  /** The last request passes only after thinking blocks are removed or a reply is restored. */
  isRepairable: boolean;
  /** Set if the API refused the last request for a known cause, and no repair would help. */
  whyNoRepair: string | undefined;
}

/** Lists the conversations with the given indexes, or all of them. */
export function listConversations(examination: Examination, conversationIndexes?: number[]): ConversationFacts[] {
  const full = revealStages(examination);
  return selectConversations(full, conversationIndexes).map((conversation) => ({
    index: conversation.index,
    id: conversation.id,
    status: assessConversation(conversation, full),
    turns: conversation.turns,
    requests: conversation.requests.length,
    firstRequestIndex: conversation.requests[0]?.index ?? 0,
  }));
}

export function describeConversationEnd(examination: Examination, conversationIndex: number): ConversationEnd {
  const conversation = getConversation(revealStages(examination), conversationIndex);
  return {
    lastRequestIndex: findLastRequest(conversation)?.index,
    isRepairable: findRepairableRequest(conversation) !== undefined,
    whyNoRepair: explainNoRepair(conversation),
  };
}

/** Lists the log's gaps whose missing call could belong to one of these conversations. */
export function listGaps(examination: Examination, conversationIndexes: number[]): LogGap[] {
  const full = revealStages(examination);
  return full.gaps.findAffecting(selectConversations(full, conversationIndexes));
}

/** Prices these conversations as if the log had no others. */
export function priceConversations(examination: Examination, conversationIndexes: number[]): CostFigures {
  const full = revealStages(examination);
  const conversations = selectConversations(full, conversationIndexes);
  if (conversations.length === full.conversations.length) return full.figures;
  return full.priceOnly(conversations);
}
