import { hashOf } from "@/lib/base/hash";
import { groupBy, pluck, remembered } from "@/lib/base/maps";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import { messagesOf } from "@/lib/log/message-list";
import type { ModelTable } from "@/lib/model/models";
import { listIssuedIds } from "../read/call-identity";
import { ContentReader } from "../read/content-reader";
import { type Exchange, readExchanges } from "../read/exchange";
import { type AssistantTurn, findTurnAt, hashUpTo, turnRuns } from "../read/history";
import type { HistoryHash } from "../read/history/hash";
import { looksIssued } from "../read/ids";
import { haveSeveralLoggers, mayShareCalls } from "../read/same-calls";
import { fileOf, isInSameFile, mayShareSession, mixesRealAndSynthetic } from "./layout";
import { getMarks, type ReplyMarks } from "./marks";
import { type Orderable, sortByStart } from "./order";
import { gotNoReply } from "./repeats";
import { lacksReply } from "./reply";
import { listResemblanceKeys } from "./rewritten-replies";
import { Ties } from "./ties";

/**
 * Linking holds some 10 kB a request, so 200,000 requests cannot be linked at once. This file sorts them into groups that can be
 * analysed apart with the same result. It reads a few hundred requests at a time, and keeps only an outline of each.
 *
 * Two requests must be in one group if the linker could weigh one for the other. So each assistant turn seeks the replies that
 * bear its ids. A turn is *firm* if one of them is sure to be taken, as for a signature that one reply of its file has. Any
 * other turn is *loose*, and also seeks all that the linker falls back on: the same text, the same place, shared phrases.
 *
 *     turn [thinking sig-1] [text "Done."]    firm     tied to the reply with sig-1 alone
 *     turn [text "Done."], after an edit      loose    tied to every reply that says "Done."
 *
 * A group that is too large only costs memory, and one that is too small changes a result. A new kind of evidence in the
 * linker needs its key here. `test/unit/engine/parts.test.ts` compares the two.
 */

const READ_AT_ONCE = 200;

interface Outline extends Orderable, Pick<Exchange, "answeredBy"> {
  /** Its place in order of time. */
  rank: number;
}

/** An assistant turn, where a request first showed it. */
interface Claim {
  by: Outline;
  messageIndex: number;
  past: HistoryHash;
  /** The strongest mark that could make it firm, and the hash of that mark's key. */
  proof: "signature" | "call" | "content" | null;
  key: string;
}

export interface IndependentGroups {
  /** Each is in the log's order. */
  groups: LoggedRequest[][];
  /** All requests in order of time, as linking starts from it. */
  inOrder: LoggedRequest[];
}

function outlineOf({ logged, kind, answeredBy, history: { length, end, turn } }: Exchange): Outline {
  const turnStart = turn && { from: { end: { historyHash: hashUpTo(turn.from.end) } } };
  return { logged, kind, answeredBy, history: { length, end: { historyHash: hashUpTo(end) }, turn: turnStart }, rank: 0 };
}

const idKeys = (marks: ReplyMarks): string[] => [...marks.signatures, ...marks.callIds, ...marks.compactionSignatures];
const contentKeys = ({ text, content }: ReplyMarks): string[] => [`content ${content}`, ...(text ? [`text ${text}`] : [])];
const inPlaceKey = (past: HistoryHash, { content }: ReplyMarks): string => `${content} after ${past}`;
const endKey = ({ history }: Outline): string => `ends ${hashUpTo(history.end)}`;
/** Conversations whose first requests have keys that begin alike are numbered. */
const twinKey = ({ logged }: Outline): string => `key ${logged.key.slice(0, 12)}`;

function proofOf(marks: ReplyMarks, past: HistoryHash): Pick<Claim, "proof" | "key"> {
  const [signature] = marks.signatures;
  const [callId] = marks.callIds;
  if (signature) return { proof: looksIssued("signature", signature) ? "signature" : null, key: signature };
  if (callId && looksIssued("call", callId)) return { proof: "call", key: callId };
  return { proof: marks.parts.length > 0 ? "content" : null, key: inPlaceKey(past, marks) };
}

class Grouper {
  private readonly ties = new Ties<Outline>();
  private readonly outlines = new Map<LoggedRequest, Outline>();
  private readonly claims: Claim[] = [];
  /** The requests whose reply is not logged, by where they end. */
  private readonly waiting = new Map<HistoryHash, Outline[]>();
  /** The loose turns of each request, by their first message. */
  private readonly loose = new Map<LoggedRequest, number[]>();

  constructor(
    private readonly log: RequestsWithContent,
    private readonly models: ModelTable,
  ) {}

  group(): IndependentGroups {
    this.tieByIds();
    const all = this.log.requests.flatMap((request) => this.outlines.get(request) ?? []);
    const inOrder = sortByStart(all);
    for (const [rank, outline] of inOrder.entries()) outline.rank = rank;

    for (const claim of this.claims)
      if (this.tieToWaiting(claim) || !this.isFirm(claim)) this.markLoose(claim.by, claim.messageIndex);
    if (this.loose.size > 0) this.tieLooseTurns();
    this.tieByPosition(all, inOrder);
    return { groups: this.ties.partition(all).map((group) => pluck(group, "logged")), inOrder: pluck(inOrder, "logged") };
  }

  /** Requests with the same first reply are read together, so that interleaved conversations are not read again and again. */
  private *read(requests: LoggedRequest[]): Generator<Exchange[]> {
    const { content } = this.log;
    const sorted = [...groupBy(requests, ({ messages }) => messagesOf(messages)[1]).values()].flat();
    for (let start = 0; start < sorted.length; start += READ_AT_ONCE) {
      const some = sorted.slice(start, start + READ_AT_ONCE);
      yield readExchanges({ content, requests: some }, this.models).flatMap((exchange) => [exchange, ...exchange.others]);
      ContentReader.forget(content);
    }
  }

  private tieByIds(): void {
    const { ties } = this;
    const mayBeLoggedTwice = mayShareCalls(this.log.requests);
    for (const exchanges of this.read(this.log.requests)) {
      const firstCarriers = new Map<AssistantTurn, Outline>();
      for (const exchange of exchanges) {
        const { logged, history, messageId, continuesId, reply } = exchange;
        const outline = remembered(this.outlines, logged, () => outlineOf(exchange));
        const marks = reply && getMarks([reply]);
        for (const key of marks ? [...idKeys(marks), inPlaceKey(hashUpTo(history.end), marks)] : []) ties.offer(key, outline);
        if (messageId) ties.offer(`message ${messageId}`, outline);
        if (continuesId) ties.seek(`message ${continuesId}`, outline);
        const summary = history.end?.compaction?.content.compaction?.signature;
        if (summary) ties.seek(summary, outline);
        if (mayBeLoggedTwice) for (const id of listIssuedIds(exchange)) ties.seek(`call ${id}`, outline);
        if (lacksReply(exchange)) remembered(this.waiting, hashUpTo(history.end), () => []).push(outline);
        this.claimTurns(exchange, outline, firstCarriers);
      }
    }
  }

  private claimTurns({ history }: Exchange, by: Outline, firstCarriers: Map<AssistantTurn, Outline>): void {
    const { done, runs } = turnRuns(history.turn, (turn) => firstCarriers.has(turn));
    if (done) this.joinCarrier(by, firstCarriers.get(done));
    for (const { graft, turns } of runs) {
      for (const turn of turns) {
        const carrier = firstCarriers.get(turn);
        if (!carrier) this.claimTurn(turn, by);
        if (!carrier) firstCarriers.set(turn, by);
        this.joinCarrier(by, carrier);
        // Behind another past, a turn without ids no longer stands in its reply's place.
        if (graft && idKeys(getMarks(turn.messages)).length === 0) this.markLoose(carrier ?? by, turn.from.length);
      }
    }
  }

  private joinCarrier(by: Outline, carrier: Outline | undefined): void {
    if (carrier) this.ties.join(by, carrier);
  }

  private claimTurn({ messages, from }: AssistantTurn, by: Outline): void {
    const marks = getMarks(messages);
    const past = hashUpTo(from.end);
    const { proof, key } = proofOf(marks, past);
    for (const sought of new Set([key, ...idKeys(marks)])) this.ties.seek(sought, by);
    this.claims.push({ by, messageIndex: from.length, past, proof, key: hashOf(key) });
  }

  /** Returns whether any request could be the turn's producer. */
  private tieToWaiting({ past, by }: Claim): boolean {
    const waiting = this.waiting.get(past) ?? [];
    for (const other of waiting) this.ties.join(by, other);
    // From here on, the first stands for all.
    waiting.splice(1);
    return waiting.length > 0;
  }

  private isFirm({ by, past, proof, key }: Claim): boolean {
    const offering = this.ties.listOfferers(key);
    const [producer] = offering;
    if (!proof || !producer || producer === by || mixesRealAndSynthetic(producer, by)) return false;
    if (proof === "content") return isInSameFile(producer, by) && mayShareSession(producer, by) && producer.rank < by.rank;
    const isInContext = proof === "signature" && hashUpTo(producer.history.end) === past;
    return offering.length === 1 && (isInSameFile(producer, by) || isInContext);
  }

  private markLoose({ logged }: Outline, messageIndex: number): void {
    const indexes = remembered(this.loose, logged, () => []);
    if (!indexes.includes(messageIndex)) indexes.push(messageIndex);
  }

  private tieLooseTurns(): void {
    const { ties } = this;
    this.forEachRequest([...this.loose.keys()], ({ logged, history }, outline) => {
      for (const turn of (this.loose.get(logged) ?? []).flatMap((index) => findTurnAt(history.turn, index) ?? [])) {
        const marks = getMarks(turn.messages);
        for (const key of contentKeys(marks)) ties.seek(key, outline);
        // A turn with a signature is never taken for a rewritten reply, but it can stand for the reply of such a turn.
        for (const key of listResemblanceKeys(turn, turn.messages, marks))
          if (marks.signatures.length > 0) ties.offer(`like ${key}`, outline);
          else ties.seek(`like ${key}`, outline);
      }
    });
    this.forEachRequest(this.log.requests, ({ reply, replied }, outline) => {
      if (!reply || !replied?.turn) return;
      const marks = getMarks([reply]);
      for (const key of contentKeys(marks)) ties.offerOnce(key, outline);
      for (const key of listResemblanceKeys(replied.turn, [reply], marks)) ties.offerOnce(`like ${key}`, outline);
    });
  }

  private forEachRequest(requests: LoggedRequest[], visit: (exchange: Exchange, outline: Outline) => void): void {
    for (const exchanges of this.read(requests))
      for (const exchange of exchanges) visit(exchange, this.outlines.get(exchange.logged) as Outline);
  }

  /** Retries end where their failure does. Weak evidence across files asks what opens a file, and what ends alike in it. */
  private tieByPosition(all: Outline[], inOrder: Outline[]): void {
    const { ties } = this;
    for (const outline of all) {
      if (gotNoReply(outline)) ties.seek(endKey(outline), outline);
      if (/[.~]/.test(outline.logged.key)) ties.seek(twinKey(outline), outline);
    }
    const openers = new Map(inOrder.toReversed().map((outline) => [fileOf(outline), outline]));
    for (const group of openers.size > 1 ? ties.partition(all) : []) {
      if (new Set(group.map(fileOf)).size === 1 || !group.some(({ logged }) => this.loose.has(logged))) continue;
      for (const outline of group) {
        this.joinCarrier(outline, openers.get(fileOf(outline)));
        ties.seek(endKey(outline), outline);
      }
    }
    for (const outline of all) for (const key of [endKey(outline), twinKey(outline)]) ties.offerOnce(key, outline);
  }
}

/** Null where the log must stay whole: how two loggers' records of a call are paired depends on all their other calls. */
export function findIndependentGroups(log: RequestsWithContent, models: ModelTable): IndependentGroups | null {
  return haveSeveralLoggers(log.requests.map((logged) => ({ logged }))) ? null : new Grouper(log, models).group();
}
