import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type JudgedBlock, listJudgedBlocks } from "@/lib/analysis/judge/judgement";
import { findRemovableBlocks, type Removal } from "@/lib/analysis/judge/removable-blocks";
import { listMessages } from "@/lib/analysis/read/history/walks";
import type { Message } from "@/lib/analysis/read/message";
import { groupBy } from "@/lib/base/maps";
import { parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { wasConverse } from "@/lib/log/format-traits";
import { NO_LIMITS } from "@/lib/log/limits";
import { listMessageHashes } from "@/lib/log/message-list";
import { buildBodyText } from "@/lib/log/request-body";
import type { RepairedRequest } from "@/lib/protocol/results";
import { listRemovalCautions, listRequestCautions } from "./cautions";
import { convertToConverse } from "./converse-body";
import { planRestorations, writeRestoredMessage } from "./restore-reply";

/**
 * Repairs a request that the API refuses because of its thinking, so that a stuck conversation can go on. The failing blocks are
 * removed, or a reply that the client reshaped is restored. Everything else keeps its exact JSON text, because any other change
 * could break the blocks that remain.
 */

const FILLER_TEXT = "(no reply)";
const FILLER_CAUTION = `A message that held only thinking now says "${FILLER_TEXT}". The API refuses an empty message, and the system-role message before it must be followed by an assistant's.`;

interface RemovalPlan {
  removed: Map<JudgedBlock, Removal>;
  /** For each message index, the content indexes of the blocks to remove. */
  removedIndexes: Map<number, number[]>;
  /** The messages that have no content left. They are dropped, unless they are in `filled`. */
  emptied: Set<number>;
  /** The emptied messages that must stay, and so get `FILLER_TEXT`. */
  filled: number[];
}

const EMPTY_PLAN: RemovalPlan = { removed: new Map(), removedIndexes: new Map(), emptied: new Set(), filled: [] };

/** Finds the emptied messages that cannot be dropped, because a system-role message would then come right before a user message. */
function findMessagesToFill(messages: Message[], emptied: Set<number>): number[] {
  const toFill: number[] = [];
  let isAfterSystem = false;
  let candidate = -1;
  for (const [index, { role, blockCount }] of messages.entries()) {
    if (emptied.has(index)) candidate = isAfterSystem ? index : -1;
    else if (role === "system") isAfterSystem ||= blockCount > 0;
    else {
      if (role === "user" && candidate >= 0) toFill.push(candidate);
      isAfterSystem = false;
      candidate = -1;
    }
  }
  return toFill;
}

/** Filling a message is itself an edit that breaks every later block, so the plan is then made again with `editedAt` set to it. */
function planRemovals(request: AnalysedRequest, messages: Message[], restored: number[], editedAt = Infinity): RemovalPlan {
  const removed = findRemovableBlocks(request, { editedAt, restored });
  const removedIndexes = new Map<number, number[]>();
  const emptied = new Set<number>();
  for (const [messageIndex, blocks] of groupBy(removed.keys(), ({ placed }) => placed.messageIndex)) {
    const contentIndexes = blocks.map(({ placed }) => placed.thinking.contentIndex);
    removedIndexes.set(messageIndex, contentIndexes);
    if (blocks.length === messages[messageIndex]?.blocks.length) emptied.add(messageIndex);
  }
  const filled = findMessagesToFill(messages, emptied);
  const [firstFilled = Infinity] = filled;
  if (firstFilled < editedAt) return planRemovals(request, messages, restored, firstFilled);
  return { removed, removedIndexes, emptied, filled };
}

/** Returns a message's new JSON text, or null to drop it. It avoids `JSON.parse`, which would reorder keys and round numbers. */
function repairMessage(messageText: string, index: number, { removedIndexes, emptied, filled }: RemovalPlan): string | null {
  const toRemove = removedIndexes.get(index);
  if (!toRemove) return messageText;
  if (emptied.has(index) && !filled.includes(index)) return null;
  const message = parseJson(messageText, { limits: NO_LIMITS, cache: null });
  const blocks = message.get("content").items();
  const kept = emptied.has(index)
    ? [JSON.stringify({ type: "text", text: FILLER_TEXT })]
    : blocks.flatMap((block, contentIndex) => (toRemove.includes(contentIndex) ? [] : block.text()));
  return buildObjectText(message.memberTexts().set("content", buildArrayText(kept)));
}

export function repairRequest(request: AnalysedRequest, content: ContentStore): RepairedRequest {
  const { exchange, judgement } = request;
  const { logged, history } = exchange;
  // A thread continuation does not resend its history, so it has nothing to remove or restore.
  const sendsHistory = exchange.continuesId === null;
  const restorations = sendsHistory ? planRestorations(request) : [];
  const restored = restorations.map(({ messageIndex }) => messageIndex);
  const plan = sendsHistory ? planRemovals(request, listMessages(history), restored) : EMPTY_PLAN;
  const kept = sendsHistory ? listJudgedBlocks(judgement).filter((block) => !plan.removed.has(block)) : [];

  const messages = listMessageHashes(logged.messages).map((hash, index) => repairMessage(content.text(hash), index, plan));
  // Splicing from the end keeps the earlier indexes valid.
  for (const restoration of restorations.toReversed())
    messages.splice(restoration.messageIndex, restoration.count, writeRestoredMessage(restoration, content));
  const remaining = messages.filter((message) => message !== null);
  const body = buildBodyText(content, logged, remaining);
  const isConverse = wasConverse(exchange);
  return {
    body: isConverse ? convertToConverse(body) : body,
    removedPaths: [...plan.removed.keys()].map(({ placed }) => placed.path),
    restoredPaths: restored.map((index) => `messages.${index}`),
    keptBlocks: kept.length,
    unknownBlocks: kept.filter(({ verdict }) => verdict === "unknown").length,
    cautions: [
      ...listRequestCautions(exchange, body, { isConverse, restoresReply: restorations.length > 0 }),
      ...(plan.filled.length > 0 ? [FILLER_CAUTION] : []),
      ...listRemovalCautions(plan.removed),
    ],
  };
}
