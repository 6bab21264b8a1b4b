import { hashOf } from "@/lib/model/content-store";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, itemsIn, type Sighting } from "../read/history";
import { type Item, isToolCall, type MessageFacts } from "../read/message";

/** One answer of the model, as logged or as a later request shows it. */
export interface Reply {
  /** Null where the request that got it is not in the log. */
  producer: Exchange | null;
  /** Its content or its signatures are known from a replay only. */
  inferred: boolean;
  /** The reply after its producer's messages; without a producer, where it was first seen. */
  turn: AssistantTurn;
  blocks: Block[];
  /** The first request to replay it, and how. */
  firstReplay: { exchange: Exchange; turn: AssistantTurn } | null;
}

/** A thinking block, across all requests that carry it. */
export interface Block {
  reply: Reply;
  /** Its place in `reply.turn`. */
  origin: Sighting;
}

/** What an assistant turn in a request replays. */
export interface Replay {
  /** Usually one. A paused turn is several. */
  replies: { reply: Reply; reason: LinkReason }[];
  /** One for each of the turn's sightings. */
  blocks: { sighting: Sighting; block: Block; damaged: boolean }[];
  /** Blocks of those replies that the turn leaves out. */
  stripped: Block[];
}

/** The things by which a reply can be recognised, strongest first. */
export interface ReplyMarks {
  signatures: string[];
  callIds: string[];
  compactionSignatures: string[];
  /** Of its text; null where it has none. */
  text: string | null;
  textItems: Item[];
}

export function marksOf(messages: MessageFacts[]): ReplyMarks {
  const items = itemsIn(messages);
  const textItems = items.filter((item) => (item.type === "text" || item.type === "compaction") && !item.masked);
  const thoughts = messages.flatMap((message) => message.pieces.filter((piece) => piece.kind === "thought"));
  return {
    signatures: thoughts.filter(({ signed }) => signed).map((thought) => thought.signature),
    callIds: items.flatMap((item) => (isToolCall(item.type) && item.callId ? item.callId : [])),
    compactionSignatures: items.flatMap((item) => item.compaction?.signature ?? []),
    text: textItems.length > 0 ? hashOf(textItems.map((item) => item.hash).join()) : null,
    textItems,
  };
}

/** Whether the log lacks what this request was answered with, although it counts as answered. */
export function lacksReply(exchange: Exchange): boolean {
  return exchange.kind === "turn" && (exchange.reply === null || exchange.logged.response?.partial === true);
}
