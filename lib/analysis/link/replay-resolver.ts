import { remembered } from "@/lib/model/maps";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, advance, hashUpTo, type PlacedThinking } from "../read/history";
import { type Block, lacksReply, marksOf, type Replay, type Reply } from "./reply";
import { best, likeness, ReplyIndex, sameSession } from "./reply-index";

function newReply(producer: Exchange | null, turn: AssistantTurn, inferred: boolean, thinking: PlacedThinking[]): Reply {
  const reply: Reply = { producer, inferred, turn, blocks: [], firstReplay: null };
  reply.blocks = thinking.map((origin) => ({ reply, origin }));
  return reply;
}

/** A request that ends with an assistant message shares a turn with its reply. */
function producedIn(turn: AssistantTurn, producer: Exchange): PlacedThinking[] {
  return turn.thinking.filter((placed) => placed.messageIndex >= producer.history.length);
}

/** Works out, once for each distinct assistant turn, which reply it replays and which block each signature is. */
export class ReplayResolver {
  readonly index: ReplyIndex;
  readonly replyOf = new Map<Exchange, Reply>();
  private readonly replays = new Map<AssistantTurn, Replay>();
  /** Requests whose reply is not logged, by where they end: after which history, and after which reply. */
  private readonly unanswered = new Map<string | Reply, Exchange[]>();

  constructor(inOrder: Exchange[]) {
    this.index = new ReplyIndex(new Map(inOrder.map((exchange, order) => [exchange, order])));
    for (const exchange of inOrder) {
      const turn = exchange.replied?.turn;
      if (!turn || !exchange.reply) continue;
      const reply = newReply(exchange, turn, false, producedIn(turn, exchange));
      this.replyOf.set(exchange, reply);
      this.index.add(reply, marksOf([exchange.reply]));
    }
  }

  replayOf(turn: AssistantTurn): Replay {
    const replay = this.replays.get(turn);
    if (!replay) throw new Error("A turn was judged before it was resolved.");
    return replay;
  }

  /** Call for each request in order of time. Returns the turns that no earlier request had. */
  resolve(exchange: Exchange): Replay[] {
    const pending: AssistantTurn[] = [];
    for (let turn = exchange.history.turn; turn && !this.replays.has(turn); turn = turn.previous) pending.push(turn);
    const fresh = pending.reverse().map((turn) => remembered(this.replays, turn, () => this.resolveTurn(turn, exchange)));

    const last = this.lastReply(exchange.history.turn);
    const own = this.replyOf.get(exchange);
    if (last && own) this.index.addSuccession(last, own);
    if (lacksReply(exchange)) {
      for (const key of [hashUpTo(exchange.history.end), ...(last ? [last] : [])])
        remembered(this.unanswered, key, () => []).push(exchange);
    }
    return fresh;
  }

  lastReply(turn: AssistantTurn | null): Reply | undefined {
    return turn ? this.replayOf(turn).replies.at(-1)?.reply : undefined;
  }

  private resolveTurn(turn: AssistantTurn, by: Exchange): Replay {
    const previous = this.lastReply(turn.previous);
    const replies = this.index.find(turn, previous, by);
    if (replies.length === 0) replies.push(...this.inferReply(turn, previous, by));

    const last = replies.at(-1)?.reply;
    const isNew = ({ thinking }: PlacedThinking): boolean => thinking.signed && !this.index.blockOf(thinking.signature, turn, by);
    if (last?.producer && turn.thinking.some(isNew) && this.lostSignatures(last, last.producer))
      this.adopt(last, last.producer, turn);
    for (const { reply } of replies) reply.firstReplay ??= { exchange: by, turn };

    const known = turn.thinking.map(({ thinking }) => this.index.blockOf(thinking.signature, turn, by));
    const missing = replies
      .flatMap(({ reply }) => reply.blocks)
      .filter((block) => !known.includes(block) && !block.origin.thinking.declined);
    const blocks = turn.thinking.map((placed, index) => {
      const intact = known[index];
      const original = intact || placed.thinking.declined ? undefined : missing.shift();
      const block = intact ?? original ?? this.strayBlock(turn, placed, by);
      return {
        placed,
        block,
        damaged: placed.thinking.signature === "" || original?.origin.thinking.signed === true,
        reused: false,
      };
    });
    return { replies, blocks, stripped: missing };
  }

  private lostSignatures(reply: Reply, producer: Exchange): boolean {
    if (reply.inferred) return false;
    const signed = reply.blocks.filter((block) => block.origin.thinking.signed).length;
    return signed === 0 || signed < reply.blocks.length || lacksReply(producer);
  }

  /** Takes a replay for what the producer was answered with. */
  private adopt(reply: Reply, producer: Exchange, replayed: AssistantTurn): void {
    const alreadySent = producer.history.message?.role === "assistant" ? (producer.history.turn?.messages.length ?? 0) : 0;
    const messages = replayed.messages.slice(Math.min(alreadySent, replayed.messages.length - 1));
    reply.turn = messages.reduce(advance, producer.history).turn ?? replayed;
    reply.inferred = true;
    reply.blocks = producedIn(reply.turn, producer).map((origin) => ({ reply, origin }));
    this.index.addBlocks(reply);
  }

  /** No logged reply fits: the producer is the earlier request that ends where this turn begins, if there is one. */
  private inferReply(turn: AssistantTurn, previous: Reply | undefined, by: Exchange): { reply: Reply; reason: LinkReason }[] {
    const marks = marksOf(turn.messages);
    const waiting = (key: string | Reply): Exchange[] =>
      (this.unanswered.get(key) ?? []).filter((candidate) => sameSession(candidate, by));
    const unclaimed = (candidate: Exchange): boolean => !this.replyOf.get(candidate)?.firstReplay;
    const extended = waiting(hashUpTo(turn.from.end));
    const sharing = previous ? waiting(previous).filter(unclaimed) : [];
    const candidates = [extended.filter(unclaimed), sharing, extended].find((list) => list.length > 0) ?? [];
    const producer = best(candidates, (candidate) => likeness(candidate, by));
    // Text with no signature and no producer may be an example that many conversations open with.
    if (!producer && marks.signatures.length === 0) return [];

    const reply = newReply(producer ?? null, turn, true, turn.thinking);
    if (producer) {
      this.adopt(reply, producer, turn);
      this.replyOf.set(producer, reply);
      if (previous) this.index.addSuccession(previous, reply);
    }
    this.index.add(reply, marks);
    return [{ reply, reason: producer && !previous?.blocks.length ? "extends_messages" : "shared_signature" }];
  }

  /** A block that belongs to none of the replies around it. */
  private strayBlock(turn: AssistantTurn, origin: PlacedThinking, by: Exchange): Block {
    const reply: Reply = { producer: null, inferred: true, turn, blocks: [], firstReplay: { exchange: by, turn } };
    const block = { reply, origin };
    reply.blocks.push(block);
    this.index.addBlocks(reply);
    return block;
  }
}
