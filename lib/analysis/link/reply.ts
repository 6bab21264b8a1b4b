import { hasCaveat } from "@/lib/log/log";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn, PlacedThinking } from "../read/history";
import type { ReplyMarks } from "./marks";

/** One answer of the model, as logged or as a later request shows it. */
export interface Reply {
  /** Null where the request that got it is not in the log. */
  producer: Exchange | null;
  /** The request by which the log knows it: its producer, or else the first to carry it. */
  source: Exchange;
  /** Its content or its signatures are known from a replay only. */
  inferred: boolean;
  /** The reply after its producer's messages; without a producer, where it was first seen. */
  turn: AssistantTurn;
  blocks: Block[];
  marks: ReplyMarks;
  /** The reply before it in its conversation. */
  after: Reply | undefined;
  /** A turn has followed it. A failure or a token count that carries it does not count. */
  continued: boolean;
  /** The first request to replay it, and how. */
  firstReplay: { exchange: Exchange; turn: AssistantTurn } | null;
}

/** A thinking block, across all requests that carry it. */
export interface Block {
  reply: Reply;
  /** Its place in `reply.turn`. */
  origin: PlacedThinking;
}

/** A reply that a turn replays, and what it was recognised by. */
export interface Recognised {
  reply: Reply;
  reason: LinkReason;
  /** It rests on a mark that only the API can have issued, so no other part of the log could overrule it. */
  firm: boolean;
}

/** What an assistant turn in a request replays. */
export interface Replay {
  /** Usually one. A paused turn is several. */
  replies: Recognised[];
  /** One for each of the turn's thinking blocks. A signature is `reused` if different blocks bear it, as a stub's do. */
  blocks: { placed: PlacedThinking; block: Block; damaged: boolean; reused: boolean }[];
  /** Blocks of those replies that the turn leaves out. */
  stripped: Block[];
  /** A logged reply that the turn seems to be, where it is too changed to be linked. */
  resembles?: Reply;
}

/** Whether its logged reply may lack blocks, or have them out of order. */
export function isIncomplete({ logged }: Exchange): boolean {
  return logged.response?.partial === true || hasCaveat(logged, "sketched_reply");
}

/** Whether the log lacks what this request was answered with, although it counts as answered. */
export function lacksReply(exchange: Exchange): boolean {
  return exchange.kind === "turn" && (exchange.reply === null || isIncomplete(exchange));
}
