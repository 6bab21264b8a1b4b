import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type JudgedTurn, listJudgedTurns } from "@/lib/analysis/judge/judgement";
import { isIncomplete } from "@/lib/analysis/link/reply";
import { isRefusedOverShape } from "@/lib/analysis/read/api-report";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getHistoryHash, listContent } from "@/lib/analysis/read/history/nodes";
import { listMessages } from "@/lib/analysis/read/history/walks";
import type { Message } from "@/lib/analysis/read/message";
import { asObject, asString } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { NO_LIMITS } from "@/lib/log/limits";
import { toBlocks } from "@/lib/model/blocks";

/**
 * Some 400s are about the shape of a replayed reply: the client moved its thinking, dropped one of a block's fields, or left the
 * thinking out. Removing blocks does not help there. The log has the reply as the API returned it, so the repair puts that back.
 * A reply whose words the client changed, perhaps to redact them, is never restored.
 */

/** Replaces `count` messages, from `messageIndex` on, with the reply of `producer`. A count of 0 inserts a missing reply. */
export interface Restoration {
  messageIndex: number;
  count: number;
  producer: Exchange;
}

/** Identifies the messages' content other than thinking, in any order. */
const joinContentHashes = (messages: Message[]): string => pluck(listContent(messages), "hash").sort().join();

/** Joins the text of all thinking blocks, without whitespace. */
function joinThinking(messages: Message[]): string {
  const blocks = messages.flatMap((message) => toBlocks(message.read().content));
  return blocks.map((block) => asString(asObject(block).thinking)?.replace(/\s/g, "") ?? "").join("");
}

/** Identifies the order and types of the messages' blocks, including thinking and blank text. */
function describeLayout(messages: Message[]): string {
  const blocks = messages.flatMap((message) => toBlocks(message.read().content)).map(asObject);
  return JSON.stringify(blocks.map(({ type, thinking, signature, data, id }) => [type, thinking, signature, data, id]));
}

/** Returns null unless the turn replays exactly one fully logged reply, with the same words in another layout. */
function planTurnRestoration({ turn, replay, blocks }: JudgedTurn): Restoration | null {
  const [replayed, ...others] = replay.replies;
  const producer = replayed?.reply.producer;
  if (!producer?.reply || others.length > 0 || replayed?.reply.inferred || isIncomplete(producer) || producer.form) return null;
  // If the prefix before the reply was edited, the reply's thinking fails in any layout.
  const isPrefixEdited =
    getHistoryHash(turn.from.end) !== getHistoryHash(producer.history.end) ||
    blocks.some(({ likeness }) => likeness?.system === "differs" || likeness?.tools === "differs");
  if (isPrefixEdited) return null;
  const original = [producer.reply];
  const sentThinking = joinThinking(turn.messages);
  const hasSameContent = joinContentHashes(original) === joinContentHashes(turn.messages);
  const hasSameWords = hasSameContent && (sentThinking === "" || sentThinking === joinThinking(original));
  if (!hasSameWords || describeLayout(original) === describeLayout(turn.messages)) return null;
  return { messageIndex: turn.from.length, count: turn.messages.length, producer };
}

/**
 * Finds a reply that held only thinking, and that the client emptied by stripping it. The client may have dropped the message
 * too.
 */
function findEmptiedReply({ exchange, conversation }: AnalysedRequest): Restoration[] {
  const refusing = conversation.findings.all.filter(({ refused }) => refused.has(exchange));
  const emptied = refusing.flatMap(({ occurrences }) => occurrences).findLast(({ kind }) => kind === "reply_emptied");
  const messageIndex = emptied?.changes[0]?.messageIndex ?? -1;
  const producer = conversation.requests.findLast(
    (request) => request.reply && request.exchange.history.length === messageIndex,
  )?.exchange;
  const count = listMessages(exchange.history)[messageIndex]?.role === "assistant" ? 1 : 0;
  return producer?.reply ? [{ messageIndex, count, producer }] : [];
}

/**
 * Lists the replies to restore in a refused request. A reply is left as it is if later thinking was signed for its reshaped
 * form, because restoring it would break that thinking.
 */
export function planRestorations(request: AnalysedRequest): Restoration[] {
  const { exchange, judgement, refusalBlamed } = request;
  if (!refusalBlamed || !exchange.error) return [];
  const turns = listJudgedTurns(judgement);
  const lastThinkingIndex = turns.findLast(({ blocks }) => blocks.length > 0)?.turn.from.length ?? -1;
  // The suspects are the last assistant turn and the turns of the current tool loop.
  const toolLoopStart = listMessages(exchange.history).findLastIndex(({ newInput }) => newInput);
  const suspects = turns.filter((turn) => turn === judgement.last || turn.turn.from.length > toolLoopStart);
  const restorations = isRefusedOverShape(exchange)
    ? suspects.flatMap((turn) => planTurnRestoration(turn) ?? [])
    : findEmptiedReply(request);
  return restorations.filter(({ messageIndex }) => messageIndex >= lastThinkingIndex);
}

/**
 * Returns the JSON text of the restored message. The API refuses an empty text block, so such a block gets a single space, which
 * keeps two thinking blocks apart and does not count as an edit.
 */
export function writeRestoredMessage({ producer: { logged } }: Restoration, content: ContentStore): string {
  const reply = parseJson(logged.response?.body ? content.text(logged.response.body) : "{}", { limits: NO_LIMITS, cache: null });
  const blocks = reply
    .get("content")
    .items()
    .map((block) =>
      block.get("type").string() === "text" && block.get("text").string() === "" ? '{"type":"text","text":" "}' : block.text(),
    );
  return buildObjectText({ role: '"assistant"', content: buildArrayText(blocks) });
}
