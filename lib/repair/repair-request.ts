import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { blocksIn, type JudgedBlock } from "@/lib/analysis/judge/judgement";
import { type Removal, removableBlocks } from "@/lib/analysis/judge/removable-blocks";
import { messagesUpTo } from "@/lib/analysis/read/history";
import type { Message } from "@/lib/analysis/read/message";
import { groupBy } from "@/lib/base/maps";
import { parseJson } from "@/lib/json/node";
import { arrayText, objectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { NO_LIMITS } from "@/lib/log/limits";
import { messagesOf } from "@/lib/log/message-list";
import { bodyText } from "@/lib/log/request-body";
import { wasConverse } from "@/lib/model/api-route";
import type { RepairedRequest } from "@/lib/protocol/results";
import { removalCautions, requestCautions } from "./cautions";
import { converseBodyText } from "./converse-body";
import { planRestorations, restoredMessageText } from "./restore-reply";

const FILLER = "(no reply)";
const FILLED = `A message that held only thinking now says "${FILLER}". The API refuses an empty message, and the system-role message before it must be followed by an assistant's.`;

interface Plan {
  removed: Map<JudgedBlock, Removal>;
  /** The content indexes that leave each message. */
  leaving: Map<number, number[]>;
  /** Messages that are left with nothing. They go, unless they are among the `filled`. */
  emptied: Set<number>;
  filled: number[];
}

/** The emptied messages without which a system-role message would stand before a user's. */
function neededFor(messages: Message[], emptied: Set<number>): number[] {
  const needed: number[] = [];
  let [afterSystem, candidate] = [false, -1];
  for (const [index, { role, blockCount }] of messages.entries()) {
    if (emptied.has(index)) candidate = afterSystem ? index : -1;
    else if (role === "system") afterSystem ||= blockCount > 0;
    else {
      if (role === "user" && candidate >= 0) needed.push(candidate);
      [afterSystem, candidate] = [false, -1];
    }
  }
  return needed;
}

/** Filling a message is an edit, so the blocks after it are planned for again. */
function planFor(request: AnalysedRequest, messages: Message[], restored: number[], editedAt = Infinity): Plan {
  const removed = removableBlocks(request, { editedAt, restored });
  const byMessage = groupBy(removed.keys(), ({ placed }) => placed.messageIndex);
  const leaving = new Map([...byMessage].map(([index, own]) => [index, own.map(({ placed }) => placed.thinking.contentIndex)]));
  const emptied = new Set([...leaving].flatMap(([index, own]) => (own.length === messages[index]?.blocks.length ? index : [])));
  const filled = neededFor(messages, emptied);
  const [first = Infinity] = filled;
  return first < editedAt ? planFor(request, messages, restored, first) : { removed, leaving, emptied, filled };
}

/** JSON.parse would reorder keys and round numbers. */
function repairedMessage(messageText: string, index: number, { leaving, emptied, filled }: Plan): string | null {
  const gone = leaving.get(index);
  if (!gone) return messageText;
  if (emptied.has(index) && !filled.includes(index)) return null;
  const message = parseJson(messageText, { limits: NO_LIMITS, cache: null });
  const blocks = message.get("content").items();
  const kept = emptied.has(index)
    ? [JSON.stringify({ type: "text", text: FILLER })]
    : blocks.flatMap((block, at) => (gone.includes(at) ? [] : block.text()));
  return objectText(message.memberTexts().set("content", arrayText(kept)));
}

const NO_PLAN: Plan = { removed: new Map(), leaving: new Map(), emptied: new Set(), filled: [] };

/** A thread continuation sends no blocks of its own, so there is nothing to take out of it. */
export function repairRequest(request: AnalysedRequest, content: ContentStore): RepairedRequest {
  const { exchange, judgement } = request;
  const { logged, continuesId, history } = exchange;
  const restorations = continuesId === null ? planRestorations(request) : [];
  const restored = restorations.map(({ messageIndex }) => messageIndex);
  const [sent, plan] =
    continuesId === null ? [blocksIn(judgement), planFor(request, messagesUpTo(history), restored)] : [[], NO_PLAN];
  const kept = sent.filter((block) => !plan.removed.has(block));
  const messages = messagesOf(logged.messages).map((hash, index) => repairedMessage(content.text(hash), index, plan));
  for (const restoration of restorations.toReversed())
    messages.splice(restoration.messageIndex, restoration.count, restoredMessageText(restoration, content));
  const remaining = messages.filter((message) => message !== null);
  const body = bodyText(content, logged, remaining);
  const converse = wasConverse(exchange);
  return {
    body: converse ? converseBodyText(body) : body,
    removedPaths: [...plan.removed.keys()].map(({ placed }) => placed.path),
    restoredPaths: restored.map((index) => `messages.${index}`),
    keptBlocks: kept.length,
    unknownBlocks: kept.filter(({ verdict }) => verdict === "unknown").length,
    cautions: [
      ...requestCautions(exchange, body, converse, restorations.length > 0),
      ...(plan.filled.length > 0 ? [FILLED] : []),
      ...removalCautions(plan.removed),
    ],
  };
}
