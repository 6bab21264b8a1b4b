import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { findOutcome } from "@/lib/analysis/judge/fate";
import { listJudgedTurns } from "@/lib/analysis/judge/judgement";
import type { CacheBlock } from "@/lib/analysis/read/cache-block";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listMessages } from "@/lib/analysis/read/history/walks";
import type { Content, Thinking } from "@/lib/analysis/read/message";
import type { PromptContents } from "@/lib/model/cache-rules";

/** The blocks of a request's messages that reach the model, and so the cache. This runs over every message of every request. */
export interface MessageBlocks extends PromptContents {
  blocks: (Content | Thinking)[];
  /** For each block, the index of its message. */
  messageIndexes: number[];
}

/** The identities of the thinking blocks that the API dropped. With a target, only its reports count: the verdicts are another model's. */
function findDroppedThinking(request: AnalysedRequest): Set<CacheBlock["high"]> {
  const { exchange, judgement, hypothetical } = request;
  const dropped = new Set<number>();
  for (const turn of listJudgedTurns(judgement, exchange.report.blocks.size > 0 ? undefined : "troubled")) {
    for (const judged of turn.blocks) {
      const { path, thinking } = judged.placed;
      const fate = hypothetical ? exchange.report.blocks.get(path)?.reported : findOutcome(judged, request).fate;
      if (fate === "dropped") dropped.add(thinking.cache.high);
    }
  }
  return dropped;
}

/**
 * Leaves out dropped thinking, the thinking that an older model forgets at new user input, turn-scoped messages, and all that
 * a compaction summary replaces.
 */
export function listMessageBlocks(request: AnalysedRequest): MessageBlocks {
  const { history, rules } = request.exchange;
  const messages = listMessages(history);
  const dropped = findDroppedThinking(request);
  const thinkingFrom = rules.keepsThinking ? 0 : messages.findLastIndex(({ newInput }) => newInput);
  const result: MessageBlocks = { blocks: [], messageIndexes: [], hasImages: false, hasCitations: false };
  for (let index = history.end?.compaction?.messageIndex ?? 0; index < messages.length; index++) {
    const message = messages[index];
    if (!message || message.turnScoped) continue;
    for (const block of message.blocks) {
      if (block.kind === "thinking" && (index < thinkingFrom || block.declined || dropped.has(block.cache.high))) continue;
      result.blocks.push(block);
      result.messageIndexes.push(index);
      result.hasImages ||= block.cache.hasImage;
      result.hasCitations ||= block.cache.hasCitations;
    }
  }
  return result;
}

/**
 * Returns a test of whether the marker on a block of the messages is in force. A thread keeps the markers of the request that
 * created it, except on that request's last block, and those of earlier continuations lapse.
 */
export function createMarkerTest(exchange: Exchange): (messageIndex: number, block: Content | Thinking) => boolean {
  if (!exchange.continues) return () => true;
  let creator = exchange.continues;
  while (creator.continues) creator = creator.continues;
  const { length, end } = creator.history;
  const firstNew = exchange.history.length - (exchange.logged.messages?.length ?? 0);
  return (index, block) => index >= firstNew || (index < length && !(index === length - 1 && block === end?.content));
}
