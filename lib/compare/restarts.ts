import type { Conversation } from "@/lib/analysis/analysis";
import { getFileKey } from "@/lib/analysis/link/layout";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listContent } from "@/lib/analysis/read/history/nodes";
import { listMessages } from "@/lib/analysis/read/history/walks";
import { groupBy } from "@/lib/base/maps";
import { joinReadableText } from "@/lib/log/content-text";

/**
 * A common fix for a trimmed history is to start a new conversation from a summary. No signature links the new conversation to
 * the old one, so this file recognises such restarts by their wording. `compare` then counts the two as one long run.
 */

/** A shorter reply, such as "Done.", could appear in the next conversation by chance. */
const MIN_SUMMARY_LENGTH = 24;
const PAST = "(?:conversation|session|chat|history|work|progress|context)";
/**
 * Matches phrases that introduce a summary of earlier work. It does not match a new task such as "Write a summary of the
 * README".
 */
const PRESENTS_SUMMARY = new RegExp(
  [
    `(?:earlier|previous|prior) ${PAST}\\b`,
    `(?:${PAST}|summary|recap|story) so far`,
    `${PAST}[ _](?:summary|recap)`,
    `(?:summary|recap) of (?:the |our |this |your )?(?:${PAST}|earlier|previous|prior|what (?:happened|was done|we))\\b`,
    // As a heading or a tag: "Summary:", "## Recap", "<summary>".
    "^\\W{0,4}(?:summary|recap)\\W{0,2}(?:[:>\\]]|$)",
  ].join("|"),
  "im",
);
/** How many earlier conversations to search. The summariser's call, and perhaps a side call, come before the restart. */
const LOOK_BACK = 3;

function findLastTurn({ requests }: Conversation): Exchange | undefined {
  return requests.findLast(({ exchange }) => exchange.kind === "turn")?.exchange;
}

function readOpeningText({ requests: [first] }: Conversation): string {
  return first ? joinReadableText(listContent(listMessages(first.exchange.history))) : "";
}

function quotesLastReply(opening: string, conversation: Conversation): boolean {
  const reply = findLastTurn(conversation)?.reply;
  const replyText = joinReadableText(listContent(reply ? [reply] : []).filter(({ type }) => type === "text"));
  return replyText.length >= MIN_SUMMARY_LENGTH && opening.includes(replyText);
}

/** Returns the last turn of the conversation that `later` restarts. That one must have ended, and have the same system prompt. */
function findPredecessor(later: Conversation, candidates: Conversation[]): Exchange | undefined {
  const [first] = later.requests;
  if (!first) return undefined;
  const ended = candidates.filter(({ requests }) => (requests.at(-1)?.index ?? 0) < first.index);
  const systemHash = first.exchange.system.hash;
  const earlier = ended.findLast((candidate) => candidate.turns > 1 && findLastTurn(candidate)?.system.hash === systemHash);
  if (!earlier) return undefined;
  const opening = readOpeningText(later);
  // An agent whose job is to summarise has such phrases in every opening, so the phrase must be new.
  const presentsSummary = PRESENTS_SUMMARY.test(opening) && !PRESENTS_SUMMARY.test(readOpeningText(earlier));
  const isRestart = presentsSummary || ended.some((candidate) => quotesLastReply(opening, candidate));
  return isRestart ? findLastTurn(earlier) : undefined;
}

/** Conversations belong to one run if they have the same session id or, without one, are in the same file. */
function getRunKey({ requests: [first] }: Conversation): string {
  return first ? (first.exchange.logged.sessionHint ?? getFileKey(first.exchange)) : "";
}

/** Maps each conversation that restarts from a summary to the last turn before the restart. */
export function findRestarts(conversations: Conversation[]): Map<Conversation, Exchange> {
  const restarts = new Map<Conversation, Exchange>();
  for (const run of groupBy(conversations, getRunKey).values()) {
    for (const [index, conversation] of run.entries()) {
      const predecessor = findPredecessor(conversation, run.slice(Math.max(0, index - LOOK_BACK), index));
      if (predecessor) restarts.set(conversation, predecessor);
    }
  }
  return restarts;
}
