import { remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, appendMessage, type Graft, type History, type PlacedThinking, turnRuns } from "../read/history";
import type { Message } from "../read/message";
import type { ReplayedTurn } from "./evidence";
import { Layout } from "./layout";
import { getMarks, listAllMarks, type ReplyMarks } from "./marks";
import { dropAdjacentCopies, matchBlocks } from "./replayed-blocks";
import { type Block, lacksReply, type Recognised, type Replay, type Reply } from "./reply";
import { ReplyIndex } from "./reply-index";
import { markReused } from "./reused-signatures";
import { RewrittenReplies } from "./rewritten-replies";
import { SettledReplays } from "./settled-replays";
import { UnloggedReplies } from "./unlogged-replies";

function newReply(producer: Exchange | null, source: Exchange, turn: AssistantTurn, marks: ReplyMarks): Reply {
  return { producer, source, inferred: true, turn, blocks: [], marks, after: undefined, continued: false, firstReplay: null };
}

function setBlocks(reply: Reply, thinking: PlacedThinking[]): void {
  reply.blocks = thinking.map((origin) => ({ reply, origin }));
}

/** Takes from a reply that is known from a replay the blocks which the turn has from other replies. */
function leaveOut(reply: Reply, others: Recognised[]): void {
  if (others.length === 0) return;
  const theirs = new Set(others.flatMap((other) => other.reply.marks.signatures));
  reply.blocks = reply.blocks.filter(({ origin }) => !theirs.has(origin.thinking.signature));
  reply.marks = { ...reply.marks, signatures: reply.marks.signatures.filter((signature) => !theirs.has(signature)) };
}

/** A request that ends with an assistant message shares a turn with its reply. */
function producedIn(turn: AssistantTurn, producer: Exchange): PlacedThinking[] {
  return turn.thinking.filter((placed) => placed.messageIndex >= producer.history.length);
}

function lostSignatures(reply: Reply, producer: Exchange): boolean {
  if (reply.inferred) return false;
  const signed = reply.blocks.filter((block) => block.origin.thinking.signed).length;
  return signed === 0 || signed < reply.blocks.length || lacksReply(producer);
}

function copyAfter(previous: AssistantTurn | null, { from, messages, thinking, end }: AssistantTurn): AssistantTurn {
  return { previous, from, messages, thinking, end };
}

function withTurn(history: History, turn: AssistantTurn | null): History {
  const { previous, message, length, end, effort, waitingEffort, afterInput } = history;
  return { previous, message, length, end, turn, effort, waitingEffort, afterInput };
}

/**
 * Works out which reply each assistant turn replays and which block each signature is, once for each line of requests.
 * Two runs can send the very same messages and yet replay replies of their own. Then the later one's `history` is given
 * copies of the turns, so that a turn always has one replay.
 */
export class ReplayResolver {
  readonly layout = new Layout();
  readonly index = new ReplyIndex(this.layout);
  readonly replyByProducer = new Map<Exchange, Reply>();
  private readonly unlogged = new UnloggedReplies(this.layout, this.replyByProducer);
  private readonly rewritten = new RewrittenReplies(this.layout, this.index);
  private readonly replays = new Map<AssistantTurn, Replay>();
  private readonly settled = new SettledReplays(this.layout, this.index);
  private readonly firstShownBy = new Map<Replay, Exchange>();
  /** For each line, each turn as it was read and as that line has it. */
  private readonly turnsOfLine = new Map<Exchange, Map<AssistantTurn, AssistantTurn>>();
  /** For each request, the replays that no earlier request of its line had. */
  private readonly fresh = new Map<Exchange, Replay[]>();

  /** How often a replay has told what a reply was, or a signature has stood for several. Each bears on earlier requests too. */
  revisions = 0;

  add(inOrder: Exchange[]): void {
    this.layout.add(inOrder);
    for (const exchange of inOrder) this.addLoggedReply(exchange);
    for (const exchange of inOrder) this.resolve(exchange);
    if (markReused(this.firstShownBy, this.index.listSignatures(), this.layout)) this.revisions++;
  }

  /** Whether a turn so far could have been taken for one of these replies, or a reply so far be confused with one. */
  mayBeAffectedBy(replies: Message[]): boolean {
    const own = new Set(replies.flatMap((reply) => listAllMarks(getMarks([reply]))));
    if (this.index.hasAnyMark(own)) return true;
    for (const { messages } of this.replays.keys())
      if (listAllMarks(getMarks(messages)).some((mark) => own.has(mark))) return true;
    return false;
  }

  getReplay(turn: AssistantTurn): Replay {
    const replay = this.replayLike(turn.source ?? turn, turn.graft ?? null);
    if (this.replays.has(turn)) return replay;
    const blocks = replay.blocks.map((replayed, at) => ({ ...replayed, placed: turn.thinking[at] ?? replayed.placed }));
    return { ...replay, blocks };
  }

  /** For a turn of a `TurnRun`. In a graft, the places of its blocks may be another request's. */
  replayLike(turn: AssistantTurn, graft: Graft | null): Replay {
    const made = graft ? graft.madeTurn(turn) : turn;
    const replay = (made && this.replays.get(made)) ?? (graft && this.settled.of(turn, graft)?.replay);
    if (!replay) throw new Error("A turn was judged before it was resolved.");
    return replay;
  }

  listFreshReplays(exchange: Exchange): Replay[] {
    return this.fresh.get(exchange) ?? [];
  }

  getLastReply(turn: AssistantTurn | null): Reply | undefined {
    return turn ? this.getReplay(turn).replies.at(-1)?.reply : undefined;
  }

  private addLoggedReply(exchange: Exchange): void {
    const turn = exchange.replied?.turn;
    if (!turn || !exchange.reply) return;
    const reply = newReply(exchange, exchange, turn, getMarks([exchange.reply]));
    reply.inferred = false;
    setBlocks(reply, producedIn(turn, exchange));
    this.replyByProducer.set(exchange, reply);
    this.index.add(reply);
    this.rewritten.add(reply);
  }

  private resolve(exchange: Exchange): void {
    const line = this.findLine(exchange);
    this.layout.setLineage(exchange, line);
    const turn = exchange.history.turn && this.resolveTurns(exchange.history.turn, exchange, line);
    if (turn !== exchange.history.turn) exchange.history = withTurn(exchange.history, turn);

    const last = this.getLastReply(turn);
    const own = this.replyByProducer.get(exchange);
    if (last && exchange.kind === "turn") last.continued = true;
    if (own) this.index.addSuccession(last, own);
    if (lacksReply(exchange)) this.unlogged.add(exchange, last);
  }

  /** The latest turn that can be placed by itself decides, and the earlier ones are then read in its light. */
  private findLine(exchange: Exchange): Exchange {
    if (exchange.continues) return this.layout.getLineage(exchange.continues);
    for (let turn = exchange.history.turn; turn; turn = turn.previous) {
      const seen = this.sighting(turn, null, exchange, undefined);
      const relative = this.recognise(seen).found.at(-1)?.reply.source ?? this.unlogged.findProducer(seen);
      if (relative) return this.layout.getLineage(relative);
    }
    return exchange;
  }

  /** Gives the last turn as the line has it. */
  private resolveTurns(last: AssistantTurn, by: Exchange, line: Exchange): AssistantTurn | null {
    const known = remembered(this.turnsOfLine, line, () => new Map<AssistantTurn, AssistantTurn>());
    const { done, runs } = turnRuns(last, (turn) => known.has(turn));
    let previous = (done && known.get(done)) ?? null;
    const fresh: Replay[] = [];
    for (const { graft, turns } of runs) {
      const asRead = (turn: AssistantTurn | null): AssistantTurn | null => (graft ? graft.turn(turn) : turn);
      const [first] = turns;
      // A line that has copies of the turns before a graft needs copies of the graft's too.
      const shares = first && graft && previous === graft.turn(first.previous) && this.settled.claim(graft, line);
      let [after, passedOver] = [this.getLastReply(previous), false];
      for (const source of turns) {
        const settled = shares && source !== last.source ? this.settled.of(source, graft) : undefined;
        if (settled && settled.after === after) {
          if (!passedOver) fresh.push(settled.replay);
          [after, passedOver] = [settled.replay.replies.at(-1)?.reply, true];
          continue;
        }
        const read = asRead(source) as AssistantTurn;
        if (passedOver) previous = read.previous;
        const isTaken = this.replays.has(read) || (graft && !shares && !this.settled.claim(graft, line));
        const own: AssistantTurn = isTaken || previous !== read.previous ? copyAfter(previous, read) : read;
        const seen = this.sighting(own, previous, by, line);
        const replay = this.resolveTurn(seen);
        this.replays.set(own, replay);
        // Logged replies still point at the turns as they were read.
        if (!this.replays.has(read) && !(graft && this.settled.of(source, graft))) this.replays.set(read, replay);
        if (shares) this.settled.offer(source, graft, replay, seen);
        this.firstShownBy.set(replay, by);
        known.set(read, own);
        fresh.push(replay);
        [previous, after, passedOver] = [own, replay.replies.at(-1)?.reply, false];
      }
      if (passedOver) previous = asRead(turns.at(-1) ?? null);
    }
    this.fresh.set(by, fresh);
    return previous;
  }

  private sighting(turn: AssistantTurn, before: AssistantTurn | null, by: Exchange, line: Exchange | undefined): ReplayedTurn {
    const repeats = (reply: Reply): boolean =>
      turnRuns(before).runs.some(({ graft, turns }) =>
        turns.some((earlier) => this.replayLike(earlier, graft).replies.some((one) => one.reply === reply)),
      );
    const waiting = this.unlogged.findWaitingRequest(turn, by, line);
    return {
      turn,
      marks: getMarks(turn.messages),
      request: by,
      lineage: line,
      previousReply: this.getLastReply(before),
      waitingRequest: waiting,
      isReplayedEarlier: repeats,
    };
  }

  /** By its marks or, where no request is waiting for its reply either, by what is left of a known reply. */
  private recognise(seen: ReplayedTurn): { found: Recognised[]; resembles?: Reply } {
    const found = this.index.find(seen);
    if (found.length > 0) return { found };
    const producer = this.unlogged.findProducer(seen);
    if (producer && !this.replyByProducer.get(producer)?.firstReplay) return { found };
    const { replies, likely } = this.rewritten.find(seen);
    return { found: replies.map((reply) => ({ reply, reason: "reply_content", firm: false })), resembles: likely };
  }

  private resolveTurn(seen: ReplayedTurn): Replay {
    const { turn, marks, request: by } = seen;
    const { found, resembles } = this.recognise(seen);
    const isNewTo = (some: Recognised[]): boolean =>
      marks.signatures.some((signature) => !some.some(({ reply }) => reply.marks.signatures.includes(signature)));
    // A turn can bring a reply of its own beside blocks that it sends a second time.
    const hasOwn =
      found.length === 0 || (seen.waitingRequest && isNewTo(found) && found.every(({ reply }) => seen.isReplayedEarlier(reply)));
    const replies = hasOwn ? [...found, ...this.inferReply(seen, found)] : found;

    const last = replies.at(-1)?.reply;
    if (last?.producer && lostSignatures(last, last.producer) && isNewTo(replies)) {
      this.adopt(last, last.producer, turn);
      leaveOut(last, replies.slice(0, -1));
      this.index.add(last, ["signature"]);
    }
    for (const { reply } of replies) reply.firstReplay ??= { exchange: by, turn };
    const replay = matchBlocks(turn.thinking, replies, (placed) => this.strayBlock(placed, seen));
    return resembles ? { ...replay, resembles } : replay;
  }

  /** Takes a replay for what the producer was answered with. */
  private adopt(reply: Reply, producer: Exchange, replayed: AssistantTurn): void {
    this.revisions++;
    const alreadySent = producer.history.message?.role === "assistant" ? (producer.history.turn?.messages.length ?? 0) : 0;
    const messages = replayed.messages.slice(Math.min(alreadySent, replayed.messages.length - 1));
    reply.turn = messages.reduce(appendMessage, producer.history).turn ?? replayed;
    reply.inferred = true;
    reply.marks = getMarks(messages);
    setBlocks(reply, dropAdjacentCopies(producedIn(reply.turn, producer)));
  }

  /** No logged reply fits: the producer is the earlier request that ends where this turn begins, if there is one. */
  private inferReply(seen: ReplayedTurn, beside: Recognised[]): Recognised[] {
    const { turn, marks, request: by, previousReply: previous } = seen;
    const producer = this.unlogged.findProducer(seen);
    // Text with no signature and no producer may be an example that many conversations open with.
    if (!producer && marks.signatures.length === 0) return [];

    this.revisions++;
    const reply = newReply(producer ?? null, producer ?? by, turn, marks);
    if (producer) {
      this.adopt(reply, producer, turn);
      this.replyByProducer.set(producer, reply);
    } else setBlocks(reply, dropAdjacentCopies(turn.thinking));
    leaveOut(reply, beside);
    this.index.addSuccession(previous, reply);
    this.index.add(reply);
    if (reply.blocks.length > 0) this.rewritten.add(reply);
    return [{ reply, reason: producer && !previous?.blocks.length ? "extends_messages" : "shared_signature", firm: false }];
  }

  /** A block that belongs to none of the replies around it. */
  private strayBlock(origin: PlacedThinking, { turn, marks, request: by }: ReplayedTurn): Block {
    this.revisions++;
    const { signed, signature } = origin.thinking;
    const reply = newReply(null, by, turn, { ...marks, signatures: signed ? [signature] : [] });
    const block = { reply, origin };
    reply.blocks.push(block);
    reply.firstReplay = { exchange: by, turn };
    this.index.add(reply, ["signature"]);
    return block;
  }
}
