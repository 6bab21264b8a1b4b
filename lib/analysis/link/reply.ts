import { isToolCall } from "@/lib/model/blocks";
import { hashOf } from "@/lib/model/content-store";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, contentIn, type PlacedThinking } from "../read/history";
import type { Content, Message } from "../read/message";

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
  origin: PlacedThinking;
}

/** What an assistant turn in a request replays. */
export interface Replay {
  /** Usually one. A paused turn is several. */
  replies: { reply: Reply; reason: LinkReason }[];
  /** One for each of the turn's thinking blocks. A signature is `reused` if different blocks bear it, as a stub's do. */
  blocks: { placed: PlacedThinking; block: Block; damaged: boolean; reused: boolean }[];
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
  textBlocks: Content[];
}

export function marksOf(messages: Message[]): ReplyMarks {
  const contents = contentIn(messages);
  const textBlocks = contents.filter((content) => (content.type === "text" || content.type === "compaction") && !content.masked);
  const thinkingBlocks = messages.flatMap((message) => message.blocks.filter((block) => block.kind === "thinking"));
  return {
    signatures: thinkingBlocks.filter(({ signed }) => signed).map((thinking) => thinking.signature),
    callIds: contents.flatMap((content) => (isToolCall(content.type) && content.callId ? content.callId : [])),
    compactionSignatures: contents.flatMap((content) => content.compaction?.signature ?? []),
    text: textBlocks.length > 0 ? hashOf(textBlocks.map((content) => content.hash).join()) : null,
    textBlocks,
  };
}

/** Whether the log lacks what this request was answered with, although it counts as answered. */
export function lacksReply(exchange: Exchange): boolean {
  return exchange.kind === "turn" && (exchange.reply === null || exchange.logged.response?.partial === true);
}
