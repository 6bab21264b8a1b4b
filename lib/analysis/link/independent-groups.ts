import { computeHash, type Hash } from "@/lib/base/hash";
import { getOrCreate, groupBy, pluck } from "@/lib/base/maps";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import { listMessageHashes } from "@/lib/log/message-list";
import type { ModelTable } from "@/lib/model/models";
import { listIssuedIds } from "../read/call-identity";
import { ContentReader } from "../read/content-reader";
import { type Exchange, readExchanges } from "../read/exchange";
import type { HistoryHash } from "../read/history/hash";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";
import { findTurnAt, listNewTurns } from "../read/history/turns";
import { looksIssued } from "../read/ids";
import { haveSeveralLoggers, mayShareCalls } from "../read/same-calls";
import { listAnsweredCalls } from "../read/threads";
import { getFileKey, isInSameFile, mayShareSession, mixesRealAndSynthetic } from "./layout";
import { getMarks, type ReplyMarks } from "./marks";
import { type Orderable, sortByStart } from "./order";
import { gotNoReply } from "./repeats";
import { lacksReply } from "./reply";
import { listResemblanceKeys } from "./rewritten-replies";
import { Ties } from "./ties";

/**
 * Splits a large log into groups of requests that can be analysed one group at a time, with the same result.
 *
 * Linking holds about 10 kB a request, so 200,000 requests cannot be linked at once. This file reads a few hundred requests at
 * a time and keeps only an outline of each. Replies offer keys, such as their signatures, and assistant turns seek keys. A
 * request that seeks a key joins the group of every request that offers it (`ties.ts`).
 *
 * A turn is *firm* if the linker is sure to match it by an id, as with a signature that only one reply in its file has. Any
 * other turn is *loose*, and also seeks all that the linker falls back on: the same text, the same position, shared phrases.
 *
 *     turn [thinking sig-1] [text "Done."]    firm     tied only to the reply with sig-1
 *     turn [text "Done."], after an edit      loose    tied to every reply that says "Done."
 *
 * Invariant: if the linker could consider one request as a match for another, the two are in one group. A group that is too
 * large only costs memory, but a group that is too small changes a result. So a new kind of evidence in the linker needs its
 * key here. `test/unit/engine/parts.test.ts` compares the result in groups with that of the whole log.
 */

const BATCH_SIZE = 200;

/** The little that is kept of a request after its batch has been read. */
interface Outline extends Orderable, Pick<Exchange, "answeredBy"> {
  /** The request's index in order of time. */
  rank: number;
}

/** An assistant turn, in the first request of a batch that sent it. */
interface TurnOutline {
  request: Outline;
  messageIndex: number;
  /** The hash of the content before the turn. */
  prefixHash: HistoryHash;
  /** The kind of the strongest mark that could make the turn firm. Null if no mark could. */
  proof: "signature" | "call" | "content" | null;
  proofKeyHash: Hash;
}

export interface IndependentGroups {
  /** Each group is in the log's order. */
  groups: LoggedRequest[][];
  /** All requests in order of time. Each group must be linked in this order, which the group alone may not show. */
  inOrder: LoggedRequest[];
}

function toOutline({ logged, kind, answeredBy, history: { length, end, turn } }: Exchange): Outline {
  const turnStart = turn && { from: { end: { historyHash: getHistoryHash(turn.from.end) } } };
  return { logged, kind, answeredBy, history: { length, end: { historyHash: getHistoryHash(end) }, turn: turnStart }, rank: 0 };
}

const listIdKeys = (marks: ReplyMarks): string[] => [...marks.signatures, ...marks.callIds, ...marks.compactionSignatures];
const listContentKeys = ({ text, content }: ReplyMarks): string[] => [`content ${content}`, ...(text ? [`text ${text}`] : [])];
const toInPlaceKey = (prefixHash: HistoryHash, { content }: ReplyMarks): string => `${content} after ${prefixHash}`;
const toEndKey = ({ history }: Outline): string => `ends ${getHistoryHash(history.end)}`;
/** Conversations whose ids would be equal are numbered (`assignConversationIds`), so they must be analysed together. */
const toConversationIdKey = ({ logged }: Outline): string => `key ${logged.key.slice(0, 12)}`;

/** Whether the key has a suffix, which an import adds to tell a request from an equal request. */
const hasSuffixedKey = ({ logged }: Outline): boolean => /[.~]/.test(logged.key);

function findProof(marks: ReplyMarks, prefixHash: HistoryHash): { proof: TurnOutline["proof"]; key: string } {
  const [signature] = marks.signatures;
  const [callId] = marks.callIds;
  if (signature) return { proof: looksIssued("signature", signature) ? "signature" : null, key: signature };
  if (callId && looksIssued("call", callId)) return { proof: "call", key: callId };
  return { proof: marks.parts.length > 0 ? "content" : null, key: toInPlaceKey(prefixHash, marks) };
}

class Grouper {
  private readonly ties = new Ties<Outline>();
  private readonly outlines = new Map<LoggedRequest, Outline>();
  private readonly turns: TurnOutline[] = [];
  /** The requests whose reply is not logged, by the hash of their messages. */
  private readonly waitingRequests = new Map<HistoryHash, Outline[]>();
  /** For each request, the message indexes at which its loose turns start. */
  private readonly looseTurns = new Map<LoggedRequest, number[]>();

  constructor(
    private readonly log: RequestsWithContent,
    private readonly models: ModelTable,
  ) {}

  group(): IndependentGroups {
    this.tieByIds();
    const all = this.log.requests.flatMap((request) => this.outlines.get(request) ?? []);
    const inOrder = sortByStart(all);
    for (const [rank, outline] of inOrder.entries()) outline.rank = rank;

    for (const turn of this.turns) {
      const mayBeUnloggedReply = this.tieToWaitingRequests(turn);
      if (mayBeUnloggedReply || !this.isFirm(turn)) this.markLoose(turn.request, turn.messageIndex);
    }
    if (this.looseTurns.size > 0) this.tieLooseTurns();
    this.tieByPosition(all, inOrder);
    return { groups: this.ties.partition(all).map((group) => pluck(group, "logged")), inOrder: pluck(inOrder, "logged") };
  }

  /** Requests with the same first reply are batched together, so that interleaved conversations are not parsed in every batch. */
  private *readInBatches(requests: LoggedRequest[]): Generator<Exchange[]> {
    const { content } = this.log;
    const sorted = [...groupBy(requests, ({ messages }) => listMessageHashes(messages)[1]).values()].flat();
    for (let start = 0; start < sorted.length; start += BATCH_SIZE) {
      const batch = sorted.slice(start, start + BATCH_SIZE);
      yield readExchanges({ content, requests: batch }, this.models).flatMap((exchange) => [exchange, ...exchange.others]);
      ContentReader.forget(content);
    }
  }

  /** The first pass over the log. It makes the outlines, and ties requests by signatures and ids. */
  private tieByIds(): void {
    const { ties } = this;
    const mayBeLoggedTwice = mayShareCalls(this.log.requests);
    for (const exchanges of this.readInBatches(this.log.requests)) {
      const firstSenders = new Map<AssistantTurn, Outline>();
      for (const exchange of exchanges) {
        const { logged, history, messageId, continuesId, reply } = exchange;
        const outline = getOrCreate(this.outlines, logged, () => toOutline(exchange));
        if (reply) {
          const marks = getMarks([reply]);
          for (const key of [...listIdKeys(marks), toInPlaceKey(getHistoryHash(history.end), marks)]) ties.offer(key, outline);
        }
        if (messageId) ties.offer(`message ${messageId}`, outline);
        if (continuesId) ties.seek(`message ${continuesId}`, outline);
        for (const callId of listAnsweredCalls(exchange)) ties.seek(callId, outline);
        const summarySignature = history.end?.compaction?.content.compaction?.signature;
        if (summarySignature) ties.seek(summarySignature, outline);
        if (mayBeLoggedTwice) for (const id of listIssuedIds(exchange)) ties.seek(`call ${id}`, outline);
        if (lacksReply(exchange)) getOrCreate(this.waitingRequests, getHistoryHash(history.end), () => []).push(outline);
        this.tieTurns(exchange, outline, firstSenders);
      }
    }
  }

  /** Only the first request to send a turn seeks the turn's keys. Later requests with the turn are tied to that request. */
  private tieTurns({ history }: Exchange, request: Outline, firstSenders: Map<AssistantTurn, Outline>): void {
    const { lastKnown, refs } = listNewTurns(history.turn, (turn) => firstSenders.has(turn));
    if (lastKnown) this.tieIfAny(request, firstSenders.get(lastKnown));
    for (const { asFirstRead: turn, followsEdit } of refs) {
      const firstSender = firstSenders.get(turn);
      if (firstSender) this.ties.join(request, firstSender);
      else {
        this.addTurn(turn, request);
        firstSenders.set(turn, request);
      }
      // After an edit, a turn without ids can no longer be matched by the content before it.
      if (followsEdit && listIdKeys(getMarks(turn.messages)).length === 0)
        this.markLoose(firstSender ?? request, turn.from.length);
    }
  }

  private tieIfAny(request: Outline, other: Outline | undefined): void {
    if (other) this.ties.join(request, other);
  }

  private addTurn({ messages, from }: AssistantTurn, request: Outline): void {
    const marks = getMarks(messages);
    const prefixHash = getHistoryHash(from.end);
    const { proof, key } = findProof(marks, prefixHash);
    for (const sought of new Set([key, ...listIdKeys(marks)])) this.ties.seek(sought, request);
    this.turns.push({ request, messageIndex: from.length, prefixHash, proof, proofKeyHash: computeHash(key) });
  }

  /** Ties the turn's request to each request whose unlogged reply the turn could be. Returns whether there is any. */
  private tieToWaitingRequests({ prefixHash, request }: TurnOutline): boolean {
    const waiting = this.waitingRequests.get(prefixHash) ?? [];
    for (const other of waiting) this.ties.join(request, other);
    // The waiting requests are in one group from here on, so later turns need only be tied to the first.
    waiting.splice(1);
    return waiting.length > 0;
  }

  private isFirm({ request, prefixHash, proof, proofKeyHash }: TurnOutline): boolean {
    const offerers = this.ties.listOfferers(proofKeyHash);
    const [producer] = offerers;
    if (!proof || !producer || producer === request || mixesRealAndSynthetic(producer, request)) return false;
    if (proof === "content")
      return isInSameFile(producer, request) && mayShareSession(producer, request) && producer.rank < request.rank;
    const isInContext = proof === "signature" && getHistoryHash(producer.history.end) === prefixHash;
    return offerers.length === 1 && (isInSameFile(producer, request) || isInContext);
  }

  private markLoose({ logged }: Outline, messageIndex: number): void {
    const indexes = getOrCreate(this.looseTurns, logged, () => []);
    if (!indexes.includes(messageIndex)) indexes.push(messageIndex);
  }

  /** Two more passes: the loose turns seek their weaker keys, and then every logged reply offers its own. */
  private tieLooseTurns(): void {
    const { ties } = this;
    this.forEachRequest([...this.looseTurns.keys()], ({ logged, history }, outline) => {
      const turns = (this.looseTurns.get(logged) ?? []).flatMap((index) => findTurnAt(history.turn, index) ?? []);
      for (const turn of turns) {
        const marks = getMarks(turn.messages);
        for (const key of listContentKeys(marks)) ties.seek(key, outline);
        // A signed turn is never taken for a rewritten reply, but it can be the only record of a reply that is rewritten later.
        for (const key of listResemblanceKeys(turn, turn.messages, marks)) {
          if (marks.signatures.length > 0) ties.offer(`like ${key}`, outline);
          else ties.seek(`like ${key}`, outline);
        }
      }
    });
    this.forEachRequest(this.log.requests, ({ reply, replied }, outline) => {
      if (!reply || !replied?.turn) return;
      const marks = getMarks([reply]);
      for (const key of listContentKeys(marks)) ties.offerOnce(key, outline);
      for (const key of listResemblanceKeys(replied.turn, [reply], marks)) ties.offerOnce(`like ${key}`, outline);
    });
  }

  private forEachRequest(requests: LoggedRequest[], visit: (exchange: Exchange, outline: Outline) => void): void {
    for (const exchanges of this.readInBatches(requests))
      for (const exchange of exchanges) visit(exchange, this.outlines.get(exchange.logged) as Outline);
  }

  /**
   * Ties a failed request to its possible retries, which have the same messages. A group with loose turns in several files also
   * needs what `Layout` asks of those files: each file's first request, and the requests that have the same messages as its own.
   */
  private tieByPosition(all: Outline[], inOrder: Outline[]): void {
    const { ties } = this;
    for (const outline of all) {
      if (gotNoReply(outline)) ties.seek(toEndKey(outline), outline);
      if (hasSuffixedKey(outline)) ties.seek(toConversationIdKey(outline), outline);
    }
    const firstByFile = new Map(inOrder.toReversed().map((outline) => [getFileKey(outline), outline]));
    const groups = firstByFile.size > 1 ? ties.partition(all) : [];
    for (const group of groups) {
      const spansFiles = new Set(group.map(getFileKey)).size > 1;
      if (!spansFiles || !group.some(({ logged }) => this.looseTurns.has(logged))) continue;
      for (const outline of group) {
        this.tieIfAny(outline, firstByFile.get(getFileKey(outline)));
        ties.seek(toEndKey(outline), outline);
      }
    }
    for (const outline of all) {
      ties.offerOnce(toEndKey(outline), outline);
      ties.offerOnce(toConversationIdKey(outline), outline);
    }
  }
}

/** Returns null for a log from several loggers, because pairing their records of one call depends on all their other calls. */
export function findIndependentGroups(log: RequestsWithContent, models: ModelTable): IndependentGroups | null {
  return haveSeveralLoggers(log.requests.map((logged) => ({ logged }))) ? null : new Grouper(log, models).group();
}
