import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type JudgedTurn, turnsOf } from "@/lib/analysis/judge/judgement";
import { isIncomplete } from "@/lib/analysis/link/reply";
import { isRefusedOverShape } from "@/lib/analysis/read/api-report";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { contentIn, hashUpTo, messagesUpTo } from "@/lib/analysis/read/history";
import type { Message } from "@/lib/analysis/read/message";
import { asObject, asString } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { parseJson } from "@/lib/json/node";
import { arrayText, objectText } from "@/lib/json/text";
import type { ContentStore } from "@/lib/log/content-store";
import { NO_LIMITS } from "@/lib/log/limits";
import { blocksOf } from "@/lib/model/blocks";

/**
 * Some 400s are about the shape of a reply, and no removal mends them: its thinking was moved, lost a key or was left out. The log
 * has the reply as it came, so the repair puts that back. A reply whose words the client changed, as by scrubbing, stays as it is.
 */

/** Messages that give way to the reply that they replay. With a count of 0, the reply is missing there. */
export interface Restoration {
  messageIndex: number;
  count: number;
  producer: Exchange;
}

const contentHashes = (messages: Message[]): string => pluck(contentIn(messages), "hash").sort().join();

function thoughtsIn(messages: Message[]): string[] {
  const blocks = messages.flatMap((message) => blocksOf(message.read().content));
  return blocks.flatMap((block) => asString(asObject(block).thinking)?.replace(/\s/g, "") || []);
}

/** The blocks in their order, thinking and blank text included. */
function layoutOf(messages: Message[]): string {
  const blocks = messages.flatMap((message) => blocksOf(message.read().content)).map(asObject);
  return JSON.stringify(blocks.map(({ type, thinking, signature, data, id }) => [type, thinking, signature, data, id]));
}

function restorationOf({ turn, replay, blocks }: JudgedTurn): Restoration | null {
  const [only, ...others] = replay.replies;
  const producer = only?.reply.producer;
  if (!producer?.reply || others.length > 0 || only?.reply.inferred || isIncomplete(producer) || producer.form) return null;
  // After an edit before it, the reply's thinking fails in any shape.
  const editedBefore =
    hashUpTo(turn.from.end) !== hashUpTo(producer.history.end) ||
    blocks.some(({ likeness }) => likeness?.system === "differs" || likeness?.tools === "differs");
  if (editedBefore) return null;
  const original = [producer.reply];
  const thought = thoughtsIn(turn.messages).join("");
  const keepsWords =
    contentHashes(original) === contentHashes(turn.messages) && (thought === "" || thought === thoughtsIn(original).join(""));
  if (!keepsWords || layoutOf(original) === layoutOf(turn.messages)) return null;
  return { messageIndex: turn.from.length, count: turn.messages.length, producer };
}

/** A reply of nothing but thinking that stripping emptied, and that the client may then have dropped. */
function findEmptiedReply({ exchange, conversation }: AnalysedRequest): Restoration[] {
  const refusing = conversation.findings.all.filter(({ refused }) => refused.has(exchange));
  const emptied = refusing.flatMap(({ occurrences }) => occurrences).findLast(({ kind }) => kind === "reply_emptied");
  const messageIndex = emptied?.changes[0]?.messageIndex ?? -1;
  const producer = conversation.requests.findLast((own) => own.reply && own.exchange.history.length === messageIndex)?.exchange;
  const count = messagesUpTo(exchange.history)[messageIndex]?.role === "assistant" ? 1 : 0;
  return producer?.reply ? [{ messageIndex, count, producer }] : [];
}

/** None where thinking follows that was produced after the reshaped reply: putting the reply back would break that. */
export function planRestorations(request: AnalysedRequest): Restoration[] {
  const { exchange, judgement, refusalBlamed } = request;
  if (!refusalBlamed || !exchange.error) return [];
  const turns = turnsOf(judgement);
  const lastThinking = turns.findLast(({ blocks }) => blocks.length > 0)?.turn.from.length ?? -1;
  const loopStart = messagesUpTo(exchange.history).findLastIndex(({ newInput }) => newInput);
  const suspects = turns.filter((turn) => turn === judgement.last || turn.turn.from.length > loopStart);
  const wanted = isRefusedOverShape(exchange) ? suspects.flatMap((turn) => restorationOf(turn) ?? []) : findEmptiedReply(request);
  return wanted.filter(({ messageIndex }) => messageIndex >= lastThinking);
}

/** The API refuses an empty text block. A single space keeps two thinking blocks apart, and is no edit. */
export function restoredMessageText({ producer: { logged } }: Restoration, content: ContentStore): string {
  const reply = parseJson(logged.response?.body ? content.text(logged.response.body) : "{}", { limits: NO_LIMITS, cache: null });
  const blocks = reply
    .get("content")
    .items()
    .map((block) =>
      block.get("type").string() === "text" && block.get("text").string() === "" ? '{"type":"text","text":" "}' : block.text(),
    );
  return objectText({ role: '"assistant"', content: arrayText(blocks) });
}
