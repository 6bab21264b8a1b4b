import { getOrCreate, groupBy } from "@/lib/base/maps";
import { getHost, type LoggedRequest } from "@/lib/log/log";
import {
  type CallRecord,
  getPositionKey,
  haveDifferentIds,
  haveDifferentPrefixes,
  isSameCall,
  listIssuedIds,
  listSendingKeys,
  measureMsApart,
  weighSharedPlace,
} from "./call-identity";
import { ApiProximity, getLoggerKey } from "./loggers";

/**
 * A call can be logged more than once: by two tracers, or on both sides of a gateway. It must count once, so this file groups
 * its records and keeps the one that was logged nearest to the API.
 */

interface Pairable<Self> extends CallRecord {
  others: Self[];
  sentByClient: Self | null;
  form: string;
}

/** At most this many earlier records with the same key are considered, so that a mock's log takes linear time. */
const MAX_CANDIDATES = 16;

/** The pairs of records that share a key, the closest in time first. */
function listPairsByKey<Item extends CallRecord>(records: Item[], listKeys: (record: Item) => string[]): [Item, Item][] {
  const recordsByKey = new Map<string, Item[]>();
  const pairs: [Item, Item][] = [];
  for (const record of records.toSorted((a, b) => (a.logged.startedAt ?? 0) - (b.logged.startedAt ?? 0))) {
    const earlier = new Set<Item>();
    for (const key of listKeys(record)) {
      const withKey = getOrCreate(recordsByKey, key, () => []);
      for (const other of withKey.slice(-MAX_CANDIDATES)) earlier.add(other);
      withKey.push(record);
    }
    for (const other of earlier) if (other !== record) pairs.push([other, record]);
  }
  return pairs.sort((a, b) => (measureMsApart(...a) ?? 0) - (measureMsApart(...b) ?? 0));
}

export const haveSeveralLoggers = (records: Pick<CallRecord, "logged">[]): boolean =>
  new Set(records.map(({ logged }) => getLoggerKey(logged))).size > 1;

/** The records of each call that has several. The strongest evidence is tried first. */
function groupRecordsByCall<Item extends CallRecord>(records: Item[]): Item[][] {
  const calls = new Map<Item, Item[]>();
  const getCall = (record: Item): Item[] => calls.get(record) ?? [record];
  const toLoggerPair = (a: Item, b: Item): string => [getLoggerKey(a.logged), getLoggerKey(b.logged)].sort().join("\n");
  /** The pairs of loggers that are known to see the same traffic. Weak evidence counts only between those. */
  const pairedLoggers = new Set<string>();
  const join = (a: Item, b: Item): void => {
    const left = getCall(a);
    const right = getCall(b);
    // One logger writes a call once. Two records without a host may still be from two loggers, but a third is not accepted.
    const repeatsLogger = left.some((record) =>
      right.some((other) => getLoggerKey(record.logged) === getLoggerKey(other.logged)),
    );
    if (left === right || (repeatsLogger && left.length + right.length > 2)) return;
    const call = [...left, ...right];
    for (const record of call) calls.set(record, call);
    pairedLoggers.add(toLoggerPair(a, b));
  };
  /**
   * Compares all records of both calls, not only `a` and `b`. A record without a reply fits both a call answered with `msg_1` and
   * one answered with `msg_2`, and must not merge the two.
   */
  const joinByPlace = (a: Item, b: Item): void => {
    if (!getCall(a).some((record) => getCall(b).some((other) => haveDifferentIds(record, other)))) join(a, b);
  };

  const byId = listPairsByKey(records, listIssuedIds);
  const partnerCounts = new Map<Item, number>();
  for (const record of byId.flat()) partnerCounts.set(record, (partnerCounts.get(record) ?? 0) + 1);
  const isSole = (a: Item, b: Item): boolean => partnerCounts.get(a) === 1 && partnerCounts.get(b) === 1;
  for (const [a, b] of byId) if (isSameCall(a, b, isSole(a, b) ? "sole_id" : "id")) join(a, b);
  if (haveSeveralLoggers(records)) {
    for (const [a, b] of listPairsByKey(records, listSendingKeys)) if (isSameCall(a, b, "sending")) join(a, b);
    const byPlace = listPairsByKey(records, (record) => [getPositionKey(record)]).filter(([a, b]) => isSameCall(a, b, "place"));
    const byWeight = groupBy(byPlace, ([a, b]) => weighSharedPlace(a, b));
    for (const [a, b] of byWeight.get("firm") ?? []) joinByPlace(a, b);
    for (const [a, b] of byWeight.get("weak") ?? []) if (pairedLoggers.has(toLoggerPair(a, b))) joinByPlace(a, b);
    for (const [a, b] of byId) if (pairedLoggers.has(toLoggerPair(a, b)) && isSameCall(a, b, "sending")) join(a, b);
  }
  return [...new Set(calls.values())];
}

/** False if all records come from one logger that names its host, because such a logger writes each call once. */
export function mayShareCalls(records: LoggedRequest[]): boolean {
  const [first] = records;
  if (!first) return false;
  const isAlike = (other: LoggedRequest): boolean =>
    (other.format === first.format && other.url === first.url) || getLoggerKey(other) === getLoggerKey(first);
  return !(getHost(first) && records.every(isAlike));
}

/** Memoized, because a growing session's records are asked about again at each turn. */
const issuedIdsByRecord = new WeakMap<CallRecord, string[]>();

/** False if none of `added` can be a second record of an earlier call. One logger's records are paired only by their ids. */
export function mayRecordAgain(earlier: CallRecord[], added: CallRecord[]): boolean {
  const all = [...earlier, ...added];
  if (!mayShareCalls(all.map(({ logged }) => logged))) return false;
  const ids = new Set(added.flatMap(listIssuedIds));
  const sharesId = (record: CallRecord): boolean =>
    getOrCreate(issuedIdsByRecord, record, () => listIssuedIds(record)).some((id) => ids.has(id));
  return haveSeveralLoggers(all) || earlier.some(sharesId);
}

/** Keeps one record of each call, in the order given. That record gets the rest as `others`, and their usage if it has none. */
export function keepNearestRecords<Item extends Pairable<Item>>(records: Item[]): Item[] {
  if (!mayShareCalls(records.map(({ logged }) => logged))) return records;
  const calls = groupRecordsByCall(records);
  const nearness = new ApiProximity(calls, records);
  const redundant = new Set<Item>();
  const loggersBeforeEditingGateway = new Set<string>();
  for (const call of calls) {
    const [nearest, ...others] = nearness.sortNearestFirst(call);
    if (!nearest) continue;
    nearest.others = others;
    nearest.sentByClient = others.findLast((other) => ApiProximity.mayHaveGatewayBetween(other, nearest)) ?? null;
    nearest.usage ??= others.find(({ usage }) => usage)?.usage ?? null;
    for (const other of others) {
      redundant.add(other);
      const logger = getLoggerKey(other.logged);
      if (logger !== getLoggerKey(nearest.logged) && haveDifferentPrefixes(other, nearest))
        loggersBeforeEditingGateway.add(logger);
    }
  }
  const kept = records.filter((record) => !redundant.has(record));
  // Behind a gateway that edits requests, a call that only the client logged is not what the API got, so it gets its own form.
  for (const record of kept) {
    const logger = getLoggerKey(record.logged);
    if (loggersBeforeEditingGateway.has(logger)) record.form ||= logger;
  }
  return kept;
}
