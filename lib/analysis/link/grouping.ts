import { DisjointSets } from "@/lib/base/disjoint-sets";
import { type Hash, hashOf } from "@/lib/base/hash";
import { pluck, remembered } from "@/lib/base/maps";
import { sessionClue } from "@/lib/log/gaps";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import { type Exchange, readExchanges } from "../read/exchange";
import type { AssistantTurn, PlacedContent } from "../read/history";
import type { Message } from "../read/message";
import { type Linked, Linker } from "./link";
import { getMarks } from "./marks";

/** Sessions, and the keys by which a store finds the requests that a new one may link to without loading the rest. */
export interface Grouping {
  /** Requests that a link or a session id joins. */
  readonly groups: LoggedRequest[][];
  /** Requests that a link joins. */
  readonly linkedGroups: LoggedRequest[][];
  /** The key of its session id, if it has one. For a real call that is also one of its `keys`. */
  sessionKeys(request: LoggedRequest): Hash[];
  /** Requests, each with one that it was grouped with for want of a better. More of the log might have offered one. */
  readonly weakTies: [LoggedRequest, LoggedRequest][];
  /** All records of the call that this is one of. */
  sameCall(request: LoggedRequest): LoggedRequest[];
  /** Two requests that can link share one of these. */
  keys(request: LoggedRequest): Hash[];
  /** Those of them that a store keeps. A parent in this log already has those of the last reply but one. */
  storedKeys(request: LoggedRequest): Hash[];
  /** For a request with no parent in this log: the keys of every reply that it carries. */
  farKeys(request: LoggedRequest): Hash[];
  /** The keys of the last replies that it carries, parent or not. */
  recentKeys(request: LoggedRequest, turns: number): Hash[];
}

function replyKeys(messages: Message[]): string[] {
  const { signatures, callIds, compactionSignatures, text } = getMarks(messages);
  return [
    ...signatures,
    ...compactionSignatures,
    ...callIds.slice(0, 1),
    ...(text !== null && callIds.length === 0 ? [text] : []),
  ];
}

/** A turn without a signature may be a rewritten reply. These find that reply: by each block of its text, or by the opening. */
function rewrittenKeys({ messages, previous, from }: AssistantTurn): string[] {
  const { signatures, textBlocks } = getMarks(messages);
  if (signatures.length > 0) return [];
  return [...textBlocks.map(({ hash }) => hashOf(hash)), ...(previous ? [] : [historyKey(from.end)])];
}

const nearTurnKeys = ({ messages }: AssistantTurn): string[] => replyKeys(messages);
const farTurnKeys = (turn: AssistantTurn): string[] => [...replyKeys(turn.messages), ...rewrittenKeys(turn)];

function turnKeys(last: AssistantTurn | null, count: number, keysOf = nearTurnKeys): string[] {
  const keys: string[] = [];
  for (let turn = last, taken = 0; turn && taken < count; turn = turn.previous, taken++) keys.push(...keysOf(turn));
  return keys;
}

const historyKeys = new WeakMap<PlacedContent, Hash>();

/** Stores hold these keys, so their recipe must not change. */
function historyKey(last: PlacedContent | null): Hash {
  const pending: PlacedContent[] = [];
  let at = last;
  for (; at && !at.graft && !historyKeys.has(at); at = at.previous) pending.push(at);
  const start = at ? (historyKeys.get(at) ?? graftedKey(at)) : "";
  return pending.reduceRight((key, placed) => remembered(historyKeys, placed, () => hashOf(key + placed.content.hash)), start);
}

/** It goes on from the latest place of the graft that has a key. */
function graftedKey(last: PlacedContent): Hash {
  const { graft, source = last } = last;
  const contents: Hash[] = [];
  let key: Hash | undefined;
  for (let at: PlacedContent | null = source; at && at !== graft?.stock.end && key === undefined; at = at.previous) {
    const made = graft?.madeContent(at);
    key = made && historyKeys.get(made);
    if (key === undefined) contents.push(at.content.hash);
  }
  key = contents.reduceRight((before, content) => hashOf(before + content), key ?? historyKey(graft?.base.end ?? null));
  historyKeys.set(last, key);
  return key;
}

function nearKeys({ logged, history, reply, messageId, continuesId }: Exchange, turns: number): (string | null | undefined)[] {
  return [
    ...replyKeys(reply ? [reply] : []),
    // Where replies are not logged, a request has its parent's last turn as its last but one.
    ...turnKeys(history.turn, turns),
    history.turn && historyKey(history.turn.from.end),
    historyKey(history.end),
    history.end?.compaction?.content.compaction?.signature,
    messageId,
    continuesId,
    // Failures have nothing else by which their other records are found.
    reply ? null : logged.response?.headers["request-id"],
    logged.sessionHint && sessionClue(logged.sessionHint),
  ];
}

export function groupRequests(log: RequestsWithContent, models: ModelTable): Grouping {
  const exchanges = readExchanges(log, models);
  // Near keys need no links, and are often all that is asked before more of the log is known.
  let linked: Linked | undefined;
  const link = (): Linked => (linked ??= new Linker().add(exchanges));
  const recordsOf = (exchange: Exchange): Exchange[] => [exchange, ...exchange.others];
  const byRequest = new Map(exchanges.flatMap(recordsOf).map((record) => [record.logged, record]));
  const judgedOn = new Map(exchanges.flatMap((exchange) => recordsOf(exchange).map(({ logged }) => [logged, exchange] as const)));
  const hashed = (request: LoggedRequest, keysOf: (exchange: Exchange) => (string | null | undefined)[]): Hash[] => {
    const exchange = byRequest.get(request);
    return [...new Set(exchange ? keysOf(exchange) : [])].flatMap((key) => (key ? hashOf(key) : []));
  };
  const followsLoggedReply = (exchange: Exchange): boolean => {
    const { shared } = link().links.get(exchange) ?? {};
    return shared?.after === exchange.history.turn && !shared?.reply.inferred;
  };
  const sessionKeys = (request: LoggedRequest): Hash[] => {
    const exchange = judgedOn.get(request);
    if (!exchange || request.sessionHint === null) return [];
    // A test run that uses production's session id stays a session of its own.
    const isSimulated = (exchange.answeredBy ?? link().links.get(exchange)?.parent.answeredBy) === "simulator";
    return [hashOf(`${isSimulated ? "simulated " : ""}${sessionClue(request.sessionHint)}`)];
  };
  const linkedGroups = (): LoggedRequest[][] => link().clusters.map((cluster) => pluck(cluster.flatMap(recordsOf), "logged"));
  return {
    get groups() {
      const linked = linkedGroups();
      const sets = new DisjointSets<LoggedRequest[] | Hash>();
      for (const group of linked) for (const key of group.flatMap(sessionKeys)) sets.join(group, key);
      return sets.partition(linked).map((groups) => groups.flat());
    },
    get linkedGroups() {
      return linkedGroups();
    },
    sessionKeys,
    get weakTies() {
      return link().weakTies.map(([follower, followed]): [LoggedRequest, LoggedRequest] => [follower.logged, followed.logged]);
    },
    sameCall: (request) => {
      const exchange = judgedOn.get(request);
      return exchange ? pluck(recordsOf(exchange), "logged") : [request];
    },
    keys: (request) => hashed(request, (exchange) => nearKeys(exchange, 2)),
    storedKeys: (request) => hashed(request, (exchange) => nearKeys(exchange, followsLoggedReply(exchange) ? 1 : 2)),
    farKeys: (request) =>
      hashed(request, (exchange) =>
        link().links.has(judgedOn.get(request) ?? exchange) ? [] : turnKeys(exchange.history.turn, Infinity, farTurnKeys),
      ),
    recentKeys: (request, turns) => hashed(request, ({ history }) => turnKeys(history.turn, turns, farTurnKeys)),
  };
}
