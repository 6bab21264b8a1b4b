import type { LinkReason } from "@/lib/base/vocabulary";
import { hasCaveat } from "@/lib/log/log";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn, PlacedThinking } from "../read/history/nodes";
import type { ReplyMarks } from "./marks";

/** One answer of the model, as it was logged or as a later request's replay shows it. */
export interface Reply {
  /** The request that got the reply. Null if that request is not in the log. */
  producer: Exchange | null;
  /** The request by which the log knows the reply: its producer, or else the first request to replay it. */
  source: Exchange;
  /** Whether the reply's content or signatures are known only from a replay. */
  inferred: boolean;
  /** The reply as a turn after its producer's messages. Without a producer, the turn in which it was first replayed. */
  turn: AssistantTurn;
  blocks: Block[];
  marks: ReplyMarks;
  /** The previous reply in the conversation. */
  after: Reply | undefined;
  /** Whether a later turn has followed the reply. A failure or a token count that replays it does not count. */
  continued: boolean;
  /** The first request to replay the reply, and the turn as that request has it. */
  firstReplay: { exchange: Exchange; turn: AssistantTurn } | null;
}

/** A thinking block. One object stands for the block in all requests that send it. */
export interface Block {
  reply: Reply;
  /** The block as `reply.turn` has it. */
  asProduced: PlacedThinking;
}

/** A reply that a turn replays, and what it was recognised by. */
export interface Recognised {
  reply: Reply;
  reason: LinkReason;
  /**
   * Whether the match rests on a signature that only the API can have issued, so that no other part of the log could overrule
   * it.
   */
  firm: boolean;
}

/** What an assistant turn in a request replays. */
export interface Replay {
  /** Usually one reply. A turn that the API paused and the client resumed has several. */
  replies: Recognised[];
  /**
   * An entry for each of the turn's thinking blocks. `damaged`: the signature is empty, or is not the one that the reply had.
   * `reused`: different blocks have the signature, as a mock's do.
   */
  blocks: { placed: PlacedThinking; block: Block; damaged: boolean; reused: boolean }[];
  /** The blocks of those replies that the turn leaves out. */
  stripped: Block[];
  /** A logged reply that the turn seems to be, where too much was changed to link the two. */
  resembles?: Reply;
}

/** Whether the request's logged reply may lack blocks, or have them out of order. */
export function isIncomplete({ logged }: Exchange): boolean {
  return logged.response?.partial === true || hasCaveat(logged, "sketched_reply");
}

/** Whether the request counts as answered, but the log lacks some or all of its reply. */
export function lacksReply(exchange: Exchange): boolean {
  return exchange.kind === "turn" && (exchange.reply === null || isIncomplete(exchange));
}
