import { getOrCreate } from "@/lib/base/maps";
import { hasCaveat } from "@/lib/log/log";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, appendMessage, type History, type PlacedThinking } from "../read/history/nodes";
import { iterateTurnsBack, listNewTurns, splitAtEdits, type TurnRef, toTurnRef } from "../read/history/turns";
import type { Message } from "../read/message";
import type { ReplayedTurn } from "./evidence";
import { contradictsSketch, showsOmittedBlocks } from "./incomplete-replies";
import { Layout } from "./layout";
import { getMarks, listAllMarks, type ReplyMarks } from "./marks";
import { dropAdjacentCopies, matchBlocks } from "./replayed-blocks";
import { type Block, lacksReply, type Recognised, type Replay, type Reply } from "./reply";
import { ReplyIndex } from "./reply-index";
import { markReused } from "./reused-signatures";
import { RewrittenReplies } from "./rewritten-replies";
import { SettledReplays } from "./settled-replays";
import { UnloggedReplies } from "./unlogged-replies";

/**
 * Works out which reply each assistant turn replays, and which thinking block each of its signatures is.
 *
 * A log does not say which request continues which. The only evidence is that a request sends earlier replies back, perhaps
 * changed, and some of those replies may be missing from the log. For each turn, the resolver tries in this order:
 *
 *   1. `ReplyIndex`: a known reply with the same signature, tool call id or content.
 *   2. `UnloggedReplies`: an earlier request that has no logged reply and ends where the turn begins.
 *   3. `RewrittenReplies`: a known reply whose words the turn still has.
 *   4. A new `Reply` with no producer, if the turn has a signature.
 *
 *     request 1   user "Fix it."                                  reply [thinking sig-1] [tool_use toolu_1]
 *     request 2   user "Fix it.", assistant [tool_use toolu_1], user [tool_result]
 *
 * Request 2's turn is matched to reply 1 by `toolu_1`, so its replay has no blocks and lists sig-1 as `stripped`. Request 2
 * joins request 1's lineage: the requests that descend from one first request.
 *
 * Invariant: an `AssistantTurn` object has exactly one `Replay`, so later stages can memoize by turn. Two lineages can send
 * identical messages and yet replay different replies, as two runs against a mock do. The later lineage then gets copies of
 * the turns, and the `history` of its requests is replaced by one that ends in the copy.
 */

function createReply(producer: Exchange | null, source: Exchange, turn: AssistantTurn, marks: ReplyMarks): Reply {
  return { producer, source, inferred: true, turn, blocks: [], marks, after: undefined, continued: false, firstReplay: null };
}

function setBlocks(reply: Reply, thinking: PlacedThinking[]): void {
  reply.blocks = thinking.map((asProduced) => ({ reply, asProduced }));
}

/** An inferred reply starts with all the blocks of the turn that showed it. Removes the blocks that belong to `others`. */
function removeBlocksOfOthers(reply: Reply, others: Recognised[]): void {
  if (others.length === 0) return;
  const foreign = new Set(others.flatMap((other) => other.reply.marks.signatures));
  reply.blocks = reply.blocks.filter(({ asProduced }) => !foreign.has(asProduced.thinking.signature));
  reply.marks = { ...reply.marks, signatures: reply.marks.signatures.filter((signature) => !foreign.has(signature)) };
}

/** A request that ends with an assistant message shares a turn with its reply. Returns only the reply's thinking blocks. */
function listProducedThinking(turn: AssistantTurn, producer: Exchange): PlacedThinking[] {
  return turn.thinking.filter((placed) => placed.messageIndex >= producer.history.length);
}

/** Whether the logger may have left signatures out of a logged reply, so that a replay can know more than the log. */
function mayLackSignatures(reply: Reply, producer: Exchange): boolean {
  if (reply.inferred) return false;
  const signedCount = reply.blocks.filter((block) => block.asProduced.thinking.signed).length;
  return signedCount === 0 || signedCount < reply.blocks.length || lacksReply(producer);
}

/** These two name each field, because a node may be a class instance whose getters a spread would lose. */
function copyTurnAfter(previous: AssistantTurn | null, { from, messages, thinking, end }: AssistantTurn): AssistantTurn {
  return { previous, from, messages, thinking, end };
}

function replaceLastTurn(history: History, turn: AssistantTurn | null): History {
  const { previous, message, length, end, effort, waitingEffort, afterInput } = history;
  return { previous, message, length, end, turn, effort, waitingEffort, afterInput };
}

/** The state of resolving one request's turns. */
interface RequestPass {
  request: Exchange;
  lineage: Exchange;
  /** The lineage's entry in `turnsByLineage`. */
  lineageTurns: Map<AssistantTurn, AssistantTurn>;
  /** The request's last turn, which is always resolved anew because the request's link depends on it. */
  lastRef: TurnRef | undefined;
  freshReplays: Replay[];
}

export class ReplayResolver {
  readonly layout = new Layout();
  readonly index = new ReplyIndex(this.layout);
  readonly replyByProducer = new Map<Exchange, Reply>();
  private readonly unlogged = new UnloggedReplies(this.layout, this.replyByProducer);
  private readonly rewritten = new RewrittenReplies(this.layout, this.index);
  private readonly replays = new Map<AssistantTurn, Replay>();
  private readonly settled = new SettledReplays(this.layout, this.index);
  private readonly firstShownBy = new Map<Replay, Exchange>();
  /** For each lineage, maps a turn as it was read to the lineage's version of it: the same object, or a copy. */
  private readonly turnsByLineage = new Map<Exchange, Map<AssistantTurn, AssistantTurn>>();
  /** For a paused reply, the request that resumed it, if the log lacks the signatures of the answer to that request. */
  private readonly resumingRequests = new Map<Reply, Exchange>();
  private readonly freshReplaysByRequest = new Map<Exchange, Replay[]>();

  /**
   * Counts the discoveries that can change the results of earlier requests: a reply that was inferred from its replay, or a
   * signature that stands for several blocks. `Analyser.grow` gives up if new requests raise the count.
   */
  revisions = 0;

  /** Logged replies are indexed first, because a log's order may put a replay before its reply. */
  add(inOrder: Exchange[]): void {
    this.layout.add(inOrder);
    for (const exchange of inOrder) this.addLoggedReply(exchange);
    for (const exchange of inOrder) this.resolveRequest(exchange);
    if (markReused(this.firstShownBy, this.index.listSignatures(), this.layout)) this.revisions++;
  }

  /** Whether any known reply or resolved turn has a mark of these new replies, so that it might have been resolved otherwise. */
  mayBeAffectedBy(newReplies: Message[]): boolean {
    const newMarks = new Set(newReplies.flatMap((reply) => listAllMarks(getMarks([reply]))));
    if (this.index.hasAnyMark(newMarks)) return true;
    for (const { messages } of this.replays.keys()) {
      if (listAllMarks(getMarks(messages)).some((mark) => newMarks.has(mark))) return true;
    }
    return false;
  }

  getReplay(turn: AssistantTurn): Replay {
    const resolved = this.replays.get(turn);
    if (resolved) return resolved;
    const cached = this.peekReplay(toTurnRef(turn));
    const blocks = cached.blocks.map((replayed, index) => ({ ...replayed, placed: turn.thinking[index] ?? replayed.placed }));
    return { ...cached, blocks };
  }

  /** Like `getReplay`, without building the turn. The `placed` of each block may be from another request of the lineage. */
  peekReplay(ref: TurnRef): Replay {
    const turn = ref.peek();
    const replay = (turn && this.replays.get(turn)) ?? this.settled.get(ref)?.replay;
    if (!replay) throw new Error("A turn was judged before it was resolved.");
    return replay;
  }

  /** The replays that were resolved for this request, and the first of each stretch that came from the cache. */
  listFreshReplays(exchange: Exchange): Replay[] {
    return this.freshReplaysByRequest.get(exchange) ?? [];
  }

  getLastReply(turn: AssistantTurn | null): Reply | undefined {
    return turn ? this.getReplay(turn).replies.at(-1)?.reply : undefined;
  }

  private addLoggedReply(exchange: Exchange): void {
    const turn = exchange.replied?.turn;
    if (!turn || !exchange.reply) return;
    const reply = createReply(exchange, exchange, turn, getMarks([exchange.reply]));
    reply.inferred = false;
    setBlocks(reply, listProducedThinking(turn, exchange));
    this.replyByProducer.set(exchange, reply);
    this.index.add(reply);
    this.rewritten.add(reply);
  }

  private resolveRequest(exchange: Exchange): void {
    const lineage = this.findLineage(exchange);
    this.layout.setLineage(exchange, lineage);
    const lastTurn = exchange.history.turn && this.resolveTurns(exchange.history.turn, exchange, lineage);
    if (lastTurn !== exchange.history.turn) exchange.history = replaceLastTurn(exchange.history, lastTurn);

    const lastReplayed = this.getLastReply(lastTurn);
    const received = this.replyByProducer.get(exchange);
    if (lastReplayed && exchange.kind === "turn") lastReplayed.continued = true;
    if (received) this.index.addSuccession(lastReplayed, received);
    if (lacksReply(exchange)) this.unlogged.add(exchange, lastReplayed);
    const isResuming = exchange.kind === "turn" && exchange.history.message?.role === "assistant";
    if (lastReplayed && isResuming && (lacksReply(exchange) || hasCaveat(exchange.logged, "signatures")))
      this.resumingRequests.set(lastReplayed, exchange);
  }

  /** The newest turn that can be recognised without context decides the lineage, which is then evidence for the other turns. */
  private findLineage(exchange: Exchange): Exchange {
    if (exchange.continues) return this.layout.getLineage(exchange.continues);
    for (const ref of iterateTurnsBack(exchange.history.turn)) {
      const seen = this.describeTurn(ref.resolve(), null, exchange, undefined);
      const ancestor = this.recognise(seen).found.at(-1)?.reply.source ?? this.unlogged.findProducer(seen);
      if (ancestor) return this.layout.getLineage(ancestor);
    }
    return exchange;
  }

  /** Resolves the turns that the lineage has not sent before. Returns the lineage's version of the last turn. */
  private resolveTurns(last: AssistantTurn, request: Exchange, lineage: Exchange): AssistantTurn | null {
    const lineageTurns = getOrCreate(this.turnsByLineage, lineage, () => new Map<AssistantTurn, AssistantTurn>());
    const { lastKnown, refs } = listNewTurns(last, (turn) => lineageTurns.has(turn));
    const pass: RequestPass = { request, lineage, lineageTurns, lastRef: refs.at(-1), freshReplays: [] };
    let previous = (lastKnown && lineageTurns.get(lastKnown)) ?? null;
    for (const run of splitAtEdits(refs)) previous = this.resolveRun(run, previous, pass);
    this.freshReplaysByRequest.set(request, pass.freshReplays);
    return previous;
  }

  /** Resolves the turns between two edits, skipping those with a settled replay. Returns the lineage's version of the last. */
  private resolveRun(run: [TurnRef, ...TurnRef[]], before: AssistantTurn | null, pass: RequestPass): AssistantTurn | null {
    const [first] = run;
    // A lineage that has a copy of the turn before the run needs copies of the run's turns too, so it cannot skip any.
    const usesCache = first.followsEdit && before === first.resolve().previous && this.settled.claim(first, pass.lineage);
    let previous = before;
    let previousReply = this.getLastReply(before);
    let lastSkipped: TurnRef | undefined;
    for (const ref of run) {
      const settled = usesCache && ref !== pass.lastRef ? this.settled.get(ref) : undefined;
      if (settled && settled.previousReply === previousReply) {
        if (!lastSkipped) pass.freshReplays.push(settled.replay);
        lastSkipped = ref;
        previousReply = settled.replay.replies.at(-1)?.reply;
      } else {
        previous = this.resolveTurn(ref, lastSkipped?.resolve() ?? previous, usesCache, pass);
        lastSkipped = undefined;
        previousReply = this.getLastReply(previous);
      }
    }
    return lastSkipped?.resolve() ?? previous;
  }

  /** Finds and records the replay of one turn. Returns the lineage's version of the turn. */
  private resolveTurn(ref: TurnRef, previous: AssistantTurn | null, usesCache: boolean, pass: RequestPass): AssistantTurn {
    const asRead = ref.resolve();
    const belongsToOtherLineage = this.replays.has(asRead) || (ref.followsEdit && !this.settled.claim(ref, pass.lineage));
    const turn = belongsToOtherLineage || previous !== asRead.previous ? copyTurnAfter(previous, asRead) : asRead;
    const seen = this.describeTurn(turn, previous, pass.request, pass.lineage);
    const replay = this.findReplay(seen);

    this.replays.set(turn, replay);
    // Logged replies still point at the turns as they were read, so those need a replay too.
    if (!this.replays.has(asRead) && !this.settled.get(ref)) this.replays.set(asRead, replay);
    if (usesCache) this.settled.offer(ref, replay, seen);
    this.firstShownBy.set(replay, pass.request);
    pass.lineageTurns.set(asRead, turn);
    pass.freshReplays.push(replay);
    return turn;
  }

  private describeTurn(
    turn: AssistantTurn,
    previous: AssistantTurn | null,
    request: Exchange,
    lineage: Exchange | undefined,
  ): ReplayedTurn {
    return {
      turn,
      marks: getMarks(turn.messages),
      request,
      lineage,
      previousReply: this.getLastReply(previous),
      waitingRequest: this.unlogged.findWaitingRequest(turn, request, lineage),
      isReplayedEarlier: (reply) => this.isReplayedUpTo(previous, reply),
    };
  }

  private isReplayedUpTo(last: AssistantTurn | null, reply: Reply): boolean {
    for (const ref of iterateTurnsBack(last)) {
      if (this.peekReplay(ref).replies.some((recognised) => recognised.reply === reply)) return true;
    }
    return false;
  }

  /** Looks among the known replies. Finds nothing if a request with an unlogged reply explains the turn better than words do. */
  private recognise(seen: ReplayedTurn): { found: Recognised[]; resembles?: Reply } {
    const found = this.index.find(seen);
    if (found.length > 0) return { found };
    const producer = this.unlogged.findProducer(seen);
    if (producer && !this.replyByProducer.get(producer)?.firstReplay) return { found };
    const { replies, likely } = this.rewritten.find(seen);
    return { found: replies.map((reply) => ({ reply, reason: "reply_content", firm: false })), resembles: likely };
  }

  private findReplay(seen: ReplayedTurn): Replay {
    const { turn, marks, request } = seen;
    const { found, resembles } = this.recognise(seen);
    const hasSignatureOutside = (replies: Recognised[]): boolean =>
      marks.signatures.some((signature) => !replies.some(({ reply }) => reply.marks.signatures.includes(signature)));
    // A turn can hold an unlogged reply beside blocks of earlier replies that the request sends a second time.
    const holdsUnknownReply =
      found.length === 0 ||
      (seen.waitingRequest && hasSignatureOutside(found) && found.every(({ reply }) => seen.isReplayedEarlier(reply)));
    const replies = [...found, ...(holdsUnknownReply ? this.inferReply(seen, found) : this.findResumedReply(seen, found))];

    const last = replies.at(-1)?.reply;
    const showsSignatures = last?.producer && mayLackSignatures(last, last.producer) && hasSignatureOutside(replies);
    if (last?.producer && (showsSignatures ? !contradictsSketch(turn, last) : showsOmittedBlocks(turn, last))) {
      this.rebuildFromReplay(last, last.producer, turn);
      removeBlocksOfOthers(last, replies.slice(0, -1));
      this.index.add(last, ["signature"]);
    }
    for (const { reply } of replies) reply.firstReplay ??= { exchange: request, turn };
    const replay = matchBlocks(turn.thinking, replies, (placed) => this.createStrayBlock(placed, seen));
    return resembles ? { ...replay, resembles } : replay;
  }

  /** A paused turn is recognised by the ids in its first part. A last part without ids is the answer to the resuming request. */
  private findResumedReply({ turn }: ReplayedTurn, found: Recognised[]): Recognised[] {
    const paused = found.at(-1)?.reply;
    const producer = paused && this.resumingRequests.get(paused);
    if (!producer || producer.history.turn?.messages.length !== turn.messages.length - 1) return [];
    let reply = this.replyByProducer.get(producer);
    if (!reply) {
      reply = createReply(producer, producer, turn, getMarks(turn.messages));
      this.rebuildFromReplay(reply, producer, turn);
      this.replyByProducer.set(producer, reply);
      this.index.addSuccession(paused, reply);
      this.index.add(reply);
    }
    return found.some((other) => other.reply === reply) ? [] : [{ reply, reason: "extends_messages", firm: false }];
  }

  /** Assumes that the API answered `producer` with the replayed messages, and fills in `reply` accordingly. */
  private rebuildFromReplay(reply: Reply, producer: Exchange, replayed: AssistantTurn): void {
    this.revisions++;
    const { history } = producer;
    const prefilledCount = history.message?.role === "assistant" ? (history.turn?.messages.length ?? 0) : 0;
    const messages = replayed.messages.slice(Math.min(prefilledCount, replayed.messages.length - 1));
    reply.turn = messages.reduce(appendMessage, history).turn ?? replayed;
    reply.inferred = true;
    reply.marks = getMarks(messages);
    setBlocks(reply, dropAdjacentCopies(listProducedThinking(reply.turn, producer)));
  }

  /** Creates a reply for a turn that no known reply fits. Its producer is the request that ends where the turn begins, if any. */
  private inferReply(seen: ReplayedTurn, otherReplies: Recognised[]): Recognised[] {
    const { turn, marks, request, previousReply } = seen;
    const producer = this.unlogged.findProducer(seen);
    // Text with no signature and no producer may be a few-shot example that many conversations open with.
    if (!producer && marks.signatures.length === 0) return [];

    this.revisions++;
    const reply = createReply(producer ?? null, producer ?? request, turn, marks);
    if (producer) {
      this.rebuildFromReplay(reply, producer, turn);
      this.replyByProducer.set(producer, reply);
    } else setBlocks(reply, dropAdjacentCopies(turn.thinking));
    removeBlocksOfOthers(reply, otherReplies);
    this.index.addSuccession(previousReply, reply);
    this.index.add(reply);
    if (reply.blocks.length > 0) this.rewritten.add(reply);
    const reason = producer && !previousReply?.blocks.length ? "extends_messages" : "shared_signature";
    return [{ reply, reason, firm: false }];
  }

  /** A thinking block that belongs to none of the turn's replies gets a reply of its own, with no producer. */
  private createStrayBlock(asProduced: PlacedThinking, { turn, marks, request }: ReplayedTurn): Block {
    this.revisions++;
    const { signed, signature } = asProduced.thinking;
    const reply = createReply(null, request, turn, { ...marks, signatures: signed ? [signature] : [] });
    const block = { reply, asProduced };
    reply.blocks.push(block);
    reply.firstReplay = { exchange: request, turn };
    this.index.add(reply, ["signature"]);
    return block;
  }
}
