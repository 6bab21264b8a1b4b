import { type Hash, hashOf } from "@/lib/model/content-store";
import type { Log, LoggedRequest } from "@/lib/model/log";
import { pluck } from "@/lib/model/maps";
import type { ModelTable } from "@/lib/model/models";
import { type Exchange, readExchanges } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import type { Message } from "../read/message";
import { linkRequests } from "./link";
import { marksOf } from "./marks";

/** Sessions, and the keys by which a store finds the requests that a new one may link to without loading the rest. */
export interface Grouping {
  groups: LoggedRequest[][];
  /** Requests, each with one that it was grouped with for want of a better. More of the log might have offered one. */
  weakTies: [LoggedRequest, LoggedRequest][];
  /** All records of the call that this is one of. */
  sameCall(request: LoggedRequest): LoggedRequest[];
  /** Two requests that can link share one of these. */
  keys(request: LoggedRequest): Hash[];
  /** For a request with no parent in this log: the keys of every reply that it carries. */
  farKeys(request: LoggedRequest): Hash[];
}

function replyKeys(messages: Message[]): string[] {
  const { signatures, callIds, compactionSignatures, text } = marksOf(messages);
  return [
    ...signatures,
    ...compactionSignatures,
    ...callIds.slice(0, 1),
    ...(text !== null && callIds.length === 0 ? [text] : []),
  ];
}

function turnKeys(last: AssistantTurn | null, count: number): string[] {
  const keys: string[] = [];
  for (let turn = last, taken = 0; turn && taken < count; turn = turn.previous, taken++) keys.push(...replyKeys(turn.messages));
  return keys;
}

function nearKeys({ logged, history, reply, messageId, continuesId }: Exchange): (string | null | undefined)[] {
  return [
    ...replyKeys(reply ? [reply] : []),
    // Where replies are not logged, a request has its parent's last turn as its last but one.
    ...turnKeys(history.turn, 2),
    hashUpTo(history.end),
    history.turn && hashUpTo(history.turn.from.end),
    history.end?.compaction?.content.compaction?.signature,
    messageId,
    continuesId,
    // Failures have nothing else by which their other records are found.
    reply ? null : logged.response?.headers["request-id"],
    logged.sessionHint && `session ${logged.sessionHint}`,
  ];
}

export function groupRequests(log: Log, models: ModelTable): Grouping {
  const { exchanges, sessions, links, weakTies } = linkRequests(readExchanges(log, models));
  const recordsOf = (exchange: Exchange): Exchange[] => [exchange, ...exchange.others];
  const byRequest = new Map(exchanges.flatMap(recordsOf).map((record) => [record.logged, record]));
  const judgedOn = new Map(exchanges.flatMap((exchange) => recordsOf(exchange).map(({ logged }) => [logged, exchange] as const)));
  const hashed = (request: LoggedRequest, keysOf: (exchange: Exchange) => (string | null | undefined)[]): Hash[] => {
    const exchange = byRequest.get(request);
    return [...new Set(exchange ? keysOf(exchange) : [])].flatMap((key) => (key ? hashOf(key) : []));
  };
  return {
    groups: sessions.map((session) => pluck(session.flatMap(recordsOf), "logged")),
    weakTies: weakTies.map(([follower, followed]) => [follower.logged, followed.logged]),
    sameCall: (request) => {
      const exchange = judgedOn.get(request);
      return exchange ? pluck(recordsOf(exchange), "logged") : [request];
    },
    keys: (request) => hashed(request, nearKeys),
    farKeys: (request) =>
      hashed(request, (exchange) =>
        links.has(judgedOn.get(request) ?? exchange) ? [] : turnKeys(exchange.history.turn, Infinity),
      ),
  };
}
