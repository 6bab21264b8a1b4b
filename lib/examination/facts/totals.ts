import { isSynthetic } from "@/lib/analysis/read/answerer";
import type { Agreement } from "@/lib/protocol/results";
import { type Examination, revealStages } from "../examination";
import { isRefusedAsNewAccount } from "./requests";

/** Counts over a whole log. Every field is a plain sum, so the tallies of a log's parts can be added. */
export interface Tally {
  conversations: number;
  /** Conversations that a simulator answered. */
  syntheticConversations: number;
  requests: number;
  turns: number;
  /** Requests that have a parent. */
  linkedRequests: number;
  /** Requests that got a 400 which is known to have nothing to do with thinking. */
  unrelated400s: number;
  /** Thinking blocks, whether or not a later request sent them back. */
  blocks: number;
  replayedBlocks: number;
  /** Replayed blocks that have the verdict `unknown` in some request. */
  unknownBlocks: number;
  /** Verdicts that the API's reports confirm. */
  agreements: number;
}

export function tallyLog(examination: Examination): Tally {
  const { conversations, requests, timeline } = revealStages(examination);
  const replayed = timeline.tracks.filter(({ runs }) => runs.length > 0);
  return {
    conversations: conversations.length,
    syntheticConversations: conversations.filter(isSynthetic).length,
    requests: requests.length,
    turns: conversations.reduce((sum, { turns }) => sum + turns, 0),
    linkedRequests: requests.filter(({ link }) => link).length,
    unrelated400s: requests.filter(({ exchange }) => exchange.refused && exchange.error?.unrelated).length,
    blocks: timeline.tracks.length,
    replayedBlocks: replayed.length,
    unknownBlocks: replayed.filter(({ runs }) => runs.some(({ verdict }) => verdict === "unknown")).length,
    agreements: timeline.agreement.agreed,
  };
}

export function addTallies(a: Tally, b: Tally): Tally {
  const sum = { ...a };
  for (const field of Object.keys(sum) as (keyof Tally)[]) sum[field] += b[field];
  return sum;
}

/** Whether a simulator answered every conversation. One real conversation makes the whole log real. */
export function isSyntheticLog({ conversations, syntheticConversations }: Tally): boolean {
  return conversations > 0 && syntheticConversations === conversations;
}

/** Returns how often the API's reports confirmed or contradicted the engine's verdicts. */
export function getAgreement(examination: Examination): Agreement {
  return revealStages(examination).timeline.agreement;
}

/** What the account did with a prefix mismatch in real calls that left `prefix_mismatch_behavior` unset. */
export interface AccountSigns {
  /** Some mismatch got a 400. */
  enforced: boolean;
  /** Some mismatch got a 200. */
  letThrough: boolean;
}

export function findAccountSigns(examination: Examination): AccountSigns {
  const { conversations, requests, timeline, target } = revealStages(examination);
  const synthetic = new Set(conversations.filter(isSynthetic));
  const wasLetThrough = (requestIndex: number): boolean => {
    const request = requests[requestIndex];
    if (!request || synthetic.has(request.conversation)) return false;
    // A mismatch in a batch never gets a 400, whatever the account, so only the Messages endpoint counts.
    return request.judgement.letThrough && request.exchange.logged.endpoint === "messages";
  };
  return {
    enforced: requests.some((request) => isRefusedAsNewAccount(request) && !synthetic.has(request.conversation)),
    letThrough:
      target === null &&
      timeline.tracks.some(({ runs }) => runs.some(({ fate, from }) => fate === "flagged" && wasLetThrough(from))),
  };
}
