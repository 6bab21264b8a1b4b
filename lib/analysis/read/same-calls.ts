import { groupBy, remembered } from "@/lib/base/maps";
import { hostOf, type LoggedRequest } from "@/lib/log/log";
import {
  type CallRecord,
  changesPrefix,
  getPositionKey,
  isSameCall,
  listIssuedIds,
  listSendingKeys,
  measureMsApart,
  weighSharedPlace,
} from "./call-identity";
import { Nearness, vantageOf } from "./vantage";

/** A call can be logged by two tracers, or on both sides of a gateway. It counts once, and is judged nearest to the API. */

interface Pairable<Self> extends CallRecord {
  others: Self[];
  sentByClient: Self | null;
  form: string;
}

/** Only so many of the records that share a mark are weighed, which keeps a mock's log linear. */
const MAX_CANDIDATES = 16;

/** The pairs of records that share a mark, the closest in time first. */
function listPairsByKey<Own extends CallRecord>(records: Own[], marksOf: (record: Own) => string[]): [Own, Own][] {
  const bearers = new Map<string, Own[]>();
  const pairs: [Own, Own][] = [];
  for (const record of records.toSorted((a, b) => (a.logged.startedAt ?? 0) - (b.logged.startedAt ?? 0))) {
    const earlier = new Set<Own>();
    for (const mark of marksOf(record)) {
      const own = remembered(bearers, mark, () => []);
      for (const other of own.slice(-MAX_CANDIDATES)) earlier.add(other);
      own.push(record);
    }
    for (const other of earlier) if (other !== record) pairs.push([other, record]);
  }
  return pairs.sort((a, b) => (measureMsApart(...a) ?? 0) - (measureMsApart(...b) ?? 0));
}

export const haveSeveralLoggers = (records: Pick<CallRecord, "logged">[]): boolean =>
  new Set(records.map(({ logged }) => vantageOf(logged))).size > 1;

/** The calls that have several records. */
function groupRecordsByCall<Own extends CallRecord>(records: Own[]): Own[][] {
  const calls = new Map<Own, Own[]>();
  const callOf = (record: Own): Own[] => calls.get(record) ?? [record];
  const sidesOf = (a: Own, b: Own): string => [vantageOf(a.logged), vantageOf(b.logged)].sort().join("\n");
  /** Two vantages that are known to see the same traffic. */
  const facing = new Set<string>();
  const join = (a: Own, b: Own): void => {
    const [left, right] = [callOf(a), callOf(b)];
    // One logger writes a call once. Logs without hosts can be two loggers, and no more is taken on that evidence.
    const isTaken = left.some((one) => right.some((other) => vantageOf(one.logged) === vantageOf(other.logged)));
    if (left === right || (isTaken && left.length + right.length > 2)) return;
    const call = [...left, ...right];
    for (const record of call) calls.set(record, call);
    facing.add(sidesOf(a, b));
  };

  const byId = listPairsByKey(records, listIssuedIds);
  const partners = new Map<Own, number>();
  for (const record of byId.flat()) partners.set(record, (partners.get(record) ?? 0) + 1);
  const isSole = (a: Own, b: Own): boolean => partners.get(a) === 1 && partners.get(b) === 1;
  for (const [a, b] of byId) if (isSameCall(a, b, isSole(a, b) ? "sole_id" : "id")) join(a, b);
  if (haveSeveralLoggers(records)) {
    for (const [a, b] of listPairsByKey(records, listSendingKeys)) if (isSameCall(a, b, "sending")) join(a, b);
    const byPlace = listPairsByKey(records, (record) => [getPositionKey(record)]).filter(([a, b]) => isSameCall(a, b, "place"));
    const byWeight = groupBy(byPlace, ([a, b]) => weighSharedPlace(a, b));
    for (const [a, b] of byWeight.get("firm") ?? []) join(a, b);
    for (const [a, b] of byWeight.get("weak") ?? []) if (facing.has(sidesOf(a, b))) join(a, b);
    for (const [a, b] of byId) if (facing.has(sidesOf(a, b)) && isSameCall(a, b, "sending")) join(a, b);
  }
  return [...new Set(calls.values())];
}

/** One logger that names its host writes each call once. */
export function mayShareCalls(records: LoggedRequest[]): boolean {
  const [first] = records;
  if (!first) return false;
  const isAlike = (other: LoggedRequest): boolean =>
    (other.format === first.format && other.url === first.url) || vantageOf(other) === vantageOf(first);
  return !(hostOf(first) && records.every(isAlike));
}

/** A growing session's records are asked again at each turn. */
const issuedIdsByRecord = new WeakMap<CallRecord, string[]>();

/** False where none of `added` can be a second record of an earlier call. One logger's records are paired only by their ids. */
export function mayRecordAgain(earlier: CallRecord[], added: CallRecord[]): boolean {
  const all = [...earlier, ...added];
  if (!mayShareCalls(all.map(({ logged }) => logged))) return false;
  const ids = new Set(added.flatMap(listIssuedIds));
  const sharesId = (record: CallRecord): boolean =>
    remembered(issuedIdsByRecord, record, () => listIssuedIds(record)).some((id) => ids.has(id));
  return haveSeveralLoggers(all) || earlier.some(sharesId);
}

/** One record of each call, in the order given. It gets the others, and the token counts that only they have. */
export function keepNearestRecords<Own extends Pairable<Own>>(records: Own[]): Own[] {
  if (!mayShareCalls(records.map(({ logged }) => logged))) return records;
  const calls = groupRecordsByCall(records);
  const nearness = new Nearness(calls, records);
  const further = new Set<Own>();
  const beforeEdits = new Set<string>();
  for (const call of calls) {
    const [nearest, ...others] = nearness.nearestFirst(call);
    if (!nearest) continue;
    nearest.others = others;
    nearest.sentByClient = others.findLast((other) => Nearness.gatewayMayPart(other, nearest)) ?? null;
    nearest.usage ??= others.find(({ usage }) => usage)?.usage ?? null;
    for (const other of others) {
      further.add(other);
      const vantage = vantageOf(other.logged);
      if (vantage !== vantageOf(nearest.logged) && changesPrefix(other, nearest)) beforeEdits.add(vantage);
    }
  }
  const kept = records.filter((record) => !further.has(record));
  // Where the upstream's log lacks a call, the client's record of it is not what the API got.
  for (const record of kept) if (beforeEdits.has(vantageOf(record.logged))) record.form ||= vantageOf(record.logged);
  return kept;
}
