import type { Conversation } from "@/lib/analysis/analysis";
import { fileOf } from "@/lib/analysis/link/layout";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { contentIn, messagesUpTo } from "@/lib/analysis/read/history";
import { groupBy } from "@/lib/base/maps";
import { textOfContent } from "@/lib/log/content-text";

/** A summary is longer than a stock answer. */
const SHORTEST_SUMMARY = 24;
const PAST = "(?:conversation|session|chat|history|work|progress|context)";
/** Words that present a summary of what went before. A new task such as "Write a summary of the README" has none of them. */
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
/** The summariser's call, and perhaps a side call, stand between a conversation and its restart. */
const LOOK_BACK = 3;

const lastTurnOf = ({ requests }: Conversation): Exchange | undefined =>
  requests.findLast(({ exchange }) => exchange.kind === "turn")?.exchange;
const openingOf = ({ requests: [first] }: Conversation): string =>
  first ? textOfContent(contentIn(messagesUpTo(first.exchange.history))) : "";

function quotesLastReply(opening: string, conversation: Conversation): boolean {
  const reply = lastTurnOf(conversation)?.reply;
  const said = textOfContent(contentIn(reply ? [reply] : []).filter(({ type }) => type === "text"));
  return said.length >= SHORTEST_SUMMARY && opening.includes(said);
}

/** The last turn of the conversation that `later` takes up: one with the same system prompt that had ended by then. */
function findPredecessor(later: Conversation, before: Conversation[]): Exchange | undefined {
  const [first] = later.requests;
  const ended = before.filter(({ requests }) => first && (requests.at(-1)?.index ?? 0) < first.index);
  const earlier = ended.findLast((own) => own.turns > 1 && lastTurnOf(own)?.system.hash === first?.exchange.system.hash);
  if (!earlier) return undefined;
  const opening = openingOf(later);
  // An agent whose task is to summarise says so in every opening.
  const isAnnounced = PRESENTS_SUMMARY.test(opening) && !PRESENTS_SUMMARY.test(openingOf(earlier));
  return isAnnounced || ended.some((own) => quotesLastReply(opening, own)) ? lastTurnOf(earlier) : undefined;
}

/** The conversations that start afresh from a summary, each with the last turn before it. No signature shows that, so it goes by words. */
export function findRestarts(conversations: Conversation[]): Map<Conversation, Exchange> {
  const restarts = new Map<Conversation, Exchange>();
  const runOf = ({ requests: [first] }: Conversation): string =>
    first ? (first.exchange.logged.sessionHint ?? fileOf(first.exchange)) : "";
  for (const run of groupBy(conversations, runOf).values()) {
    for (const [index, conversation] of run.entries()) {
      const predecessor = findPredecessor(conversation, run.slice(Math.max(0, index - LOOK_BACK), index));
      if (predecessor) restarts.set(conversation, predecessor);
    }
  }
  return restarts;
}
