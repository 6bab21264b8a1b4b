import { DisjointSets } from "@/lib/base/disjoint-sets";
import { computeHash, type Hash } from "@/lib/base/hash";
import { pluck } from "@/lib/base/maps";
import { toSessionClue } from "@/lib/log/gaps";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import { type Exchange, readExchanges } from "../read/exchange";
import type { AssistantTurn } from "../read/history/nodes";
import { iterateTurnsBack } from "../read/history/turns";
import { ContentFold } from "../read/history/walks";
import type { Message } from "../read/message";
import { listAnsweredCalls, listClientCalls } from "../read/threads";
import { type Linked, Linker } from "./link";
import { getMarks } from "./marks";

/**
 * Sorts requests into sessions for the server, and gives each request its link keys.
 *
 * A new request may continue any stored session, and the server cannot load them all to find out. So each request is stored
 * with link keys: hashes of its reply's signatures and ids, of those that it replays last, and of its history. An import loads
 * only the stored requests that share a key with a new request, and the linker decides among those.
 *
 *     stored   request 1, answered with [thinking sig-1] [tool_use toolu_1]    keys: sig-1, toolu_1, its history, ...
 *     new      request 2, which replays that reply and gets sig-2              keys: sig-2, sig-1, toolu_1, ...
 *
 * Invariants: a shared key only makes two requests candidates, and never links them. A request has the same `keys` whether it is
 * read alone or with its log. Databases hold these keys, so the way in which a key is computed must never change.
 */
export interface Grouping {
  /** The sessions: requests that are joined by links or by a session id. */
  readonly groups: LoggedRequest[][];
  /** Requests that are joined by links alone. */
  readonly linkedGroups: LoggedRequest[][];
  /** The key of the request's session id, if it has one. Unless the simulator answered the request, that is also one of its `keys`. */
  sessionKeys(request: LoggedRequest): Hash[];
  /** Pairs of requests that were grouped on weak evidence. More of the log might have offered a better match for the first. */
  readonly weakTies: [LoggedRequest, LoggedRequest][];
  /** All records of the same API call, this one included. */
  sameCall(request: LoggedRequest): LoggedRequest[];
  /** The keys to search by. They cover the request's reply and the last two replies that it replays. */
  keys(request: LoggedRequest): Hash[];
  /** The keys to store: `keys`, without those of the last replay but one if a parent in this log already has them. */
  storedKeys(request: LoggedRequest): Hash[];
  /** For a wider search: the keys of every reply that the request replays. Empty if the request has a parent in this log. */
  farKeys(request: LoggedRequest): Hash[];
  /** Like `farKeys`, but for the last `turns` replays only, and whether or not the request has a parent. */
  recentKeys(request: LoggedRequest, turns: number): Hash[];
}

/** A link key before it is hashed. Empty values are skipped. */
type RawKey = string | null | undefined;

/** A chained digest of a history's content. It is not `historyHash`, which stored keys do not use. */
const historyKeys = new ContentFold<Hash>("", (before, content) => computeHash(before + content.hash));

function listReplyKeys(messages: Message[]): string[] {
  const { signatures, callIds, compactionSignatures, text } = getMarks(messages);
  const textKeys = text !== null && callIds.length === 0 ? [text] : [];
  return [...signatures, ...compactionSignatures, ...callIds.slice(0, 1), ...textKeys];
}

/**
 * A turn without a signature may be a reply that the client rewrote. These keys find that reply by any one of its text blocks,
 * or, for a conversation's first turn, by the messages before it.
 */
function listRewrittenKeys({ messages, previous, from }: AssistantTurn): string[] {
  const { signatures, textBlocks } = getMarks(messages);
  if (signatures.length > 0) return [];
  const openingKeys = previous ? [] : [historyKeys.foldUpTo(from.end)];
  return [...textBlocks.map(({ hash }) => computeHash(hash)), ...openingKeys];
}

/** The keys of the last `count` turns, newest first. A `far` search also looks for rewritten replies. */
function listTurnKeys(last: AssistantTurn | null, count: number, reach: "near" | "far"): string[] {
  const keys: string[] = [];
  let taken = 0;
  for (const ref of iterateTurnsBack(last)) {
    if (taken++ >= count) break;
    keys.push(...listReplyKeys(ref.asFirstRead.messages));
    if (reach === "far") keys.push(...listRewrittenKeys(ref.resolve()));
  }
  return keys;
}

function listNearKeys(exchange: Exchange, turns: number): RawKey[] {
  const { logged, history, reply, messageId, continuesId } = exchange;
  return [
    ...listReplyKeys(reply ? [reply] : []),
    // Where replies are not logged, what a request shares with its parent is its last turn but one: the parent's last turn.
    ...listTurnKeys(history.turn, turns, "near"),
    history.turn && historyKeys.foldUpTo(history.turn.from.end),
    historyKeys.foldUpTo(history.end),
    history.end?.compaction?.content.compaction?.signature,
    messageId,
    continuesId,
    // A continuation that does not name its parent answers all of the parent's calls, the first included.
    listClientCalls(exchange)[0],
    ...listAnsweredCalls(exchange),
    // A failed call has no reply, so only its request id can find its other records.
    reply ? null : logged.response?.headers["request-id"],
    logged.sessionHint && toSessionClue(logged.sessionHint),
  ];
}

const listRecords = (exchange: Exchange): Exchange[] => [exchange, ...exchange.others];

export function groupRequests(log: RequestsWithContent, models: ModelTable): Grouping {
  const exchanges = readExchanges(log, models);
  // Linking is lazy, because `keys` needs no links and is often all that a caller asks for.
  let linked: Linked | undefined;
  const link = (): Linked => (linked ??= new Linker().add(exchanges));

  // The two differ only for a call that was logged twice, of which the record nearest to the API is the one that is linked.
  const recordByRequest = new Map<LoggedRequest, Exchange>();
  const nearestByRequest = new Map<LoggedRequest, Exchange>();
  for (const nearest of exchanges) {
    for (const record of listRecords(nearest)) {
      recordByRequest.set(record.logged, record);
      nearestByRequest.set(record.logged, nearest);
    }
  }

  function hashKeys(request: LoggedRequest, listKeys: (exchange: Exchange) => RawKey[]): Hash[] {
    const exchange = recordByRequest.get(request);
    if (!exchange) return [];
    return [...new Set(listKeys(exchange))].flatMap((key) => (key ? computeHash(key) : []));
  }

  function followsLoggedReply(exchange: Exchange): boolean {
    const shared = link().links.get(exchange)?.shared;
    return shared?.after === exchange.history.turn && !shared?.reply.inferred;
  }

  function listSessionKeys(request: LoggedRequest): Hash[] {
    const exchange = nearestByRequest.get(request);
    if (!exchange || request.sessionHint === null) return [];
    // A test run that uses production's session id stays a session of its own.
    const answeredBy = exchange.answeredBy ?? link().links.get(exchange)?.parent.answeredBy;
    const namespace = answeredBy === "simulator" ? "simulated " : "";
    return [computeHash(`${namespace}${toSessionClue(request.sessionHint)}`)];
  }

  function listLinkedGroups(): LoggedRequest[][] {
    return link().clusters.map((cluster) => pluck(cluster.flatMap(listRecords), "logged"));
  }

  return {
    get groups() {
      const linkedGroups = listLinkedGroups();
      const sessions = new DisjointSets<LoggedRequest[] | Hash>();
      for (const group of linkedGroups) for (const key of group.flatMap(listSessionKeys)) sessions.join(group, key);
      return sessions.partition(linkedGroups).map((groups) => groups.flat());
    },
    get linkedGroups() {
      return listLinkedGroups();
    },
    sessionKeys: listSessionKeys,
    get weakTies() {
      return link().weakTies.map(([follower, followed]): [LoggedRequest, LoggedRequest] => [follower.logged, followed.logged]);
    },
    sameCall: (request) => {
      const exchange = nearestByRequest.get(request);
      return exchange ? pluck(listRecords(exchange), "logged") : [request];
    },
    keys: (request) => hashKeys(request, (exchange) => listNearKeys(exchange, 2)),
    storedKeys: (request) => hashKeys(request, (exchange) => listNearKeys(exchange, followsLoggedReply(exchange) ? 1 : 2)),
    farKeys: (request) =>
      hashKeys(request, (exchange) => {
        const hasParent = link().links.has(nearestByRequest.get(request) ?? exchange);
        return hasParent ? [] : listTurnKeys(exchange.history.turn, Infinity, "far");
      }),
    recentKeys: (request, turns) => hashKeys(request, ({ history }) => listTurnKeys(history.turn, turns, "far")),
  };
}
