import { type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { MEASURES, type Measure } from "@/db/schema/rollups";
import { sessionCauses } from "@/db/schema/sessions";
import { pick, sumBy } from "@/lib/base/maps";
import { SEVERITIES, type Severity, STATUSES, type Status } from "@/lib/base/vocabulary";
import type { CacheReads, PolicyRow } from "@/lib/cost/cache-figures";
import { sumWaste } from "@/lib/cost/figures";
import { REWRITE_REASON_LABELS } from "@/lib/engine";
import { EFFORTS, type Effort } from "@/lib/model/api-terms";
import type { Cause } from "@/lib/protocol/results";
import { mapMeasures } from "./facts";

const LOSS_COUNTS = [
  "sessions",
  "unpriced",
  "blocksLost",
  "blocksAtRisk",
  "extraOutputTokens",
  "extraOutputTokensIfEnforced",
  "rewrittenTokens",
  "missedTokens",
] as const;

/** Dollar figures cover only tokens with a known price. `unpriced` counts the sessions that also have other tokens. */
export type LossSums = Record<(typeof LOSS_COUNTS)[number] | "extraOutputUsd" | "rewriteUsd" | "missedUsd", number>;
export type Sums = LossSums & Record<"turns" | "outputTokens" | "billedUsd" | "agreed" | "disagreed", number>;

type ExtraOutput = "extraOutputTokens" | "extraOutputTokensIfEnforced" | "extraOutputUsd" | "unpriced";
export type OutputSums = Pick<Sums, ExtraOutput | "turns" | "outputTokens">;

/** The sums for one fingerprint (`cause:kind`), over all sessions that show it. */
export interface CauseFigures extends LossSums {
  fingerprint: string;
  cause: Cause;
  label: string;
  /** The worst severity that it has in any session. */
  severity: Severity;
  firstSeen: string;
  lastSeen: string;
}

/** The sums for one reason for cache rewrites that no cause bears, such as `cache_expired`. */
export interface RemainderFigures extends LossSums, Pick<CauseFigures, "label" | "firstSeen" | "lastSeen"> {
  reason: string;
}

export interface CacheSums {
  /** Every row, the logged cost too, covers only the `timedSessions`. */
  policies: PolicyRow[];
  timedSessions: number;
  /** The sessions that `policies` leaves out, because some of their requests have no time. */
  untimedSessions: number;
  /** The first and last day with a timed session. Null if there are none. */
  days: Figures["days"];
  reads: CacheReads;
}

/** What a set of sessions adds up to. */
export interface Figures {
  totals: Sums;
  statuses: Record<Status, number>;
  /** The first and last day with a session. Null if there are none. */
  days: { first: string; last: string } | null;
  /** Costliest first. */
  causes: CauseFigures[];
  /** Costliest first. The rewrites of `causes` and of `remainder` add up to those of `totals`. */
  remainder: RemainderFigures[];
  cache: CacheSums;
  byEffort: (OutputSums & { effort: Effort })[];
  byModel: (OutputSums & { model: string | null })[];
}

/**
 * The sums of all rows with one `kind`, `key` and `detail`, and their first and last day. `cause` and `label` are set for
 * causes.
 */
type Group = Record<Measure, number> & {
  kind: string;
  key: string;
  detail: string;
  first: string;
  last: string;
  /** The same for the rows that have a timed session, if any has. */
  firstTimed: string | null;
  lastTimed: string | null;
  cause: Cause;
  label: string;
};

function sumMeasures(groups: Group[]): Record<Measure, number> {
  const sums = MEASURES.map((measure) => [measure, sumBy(groups, (group) => group[measure])]);
  return Object.fromEntries(sums);
}

function sumLosses(groups: Group[]): LossSums {
  const sums = sumMeasures(groups);
  return {
    ...pick(sums, ...LOSS_COUNTS),
    extraOutputUsd: sums.extraOutputMicroUsd / 1e6,
    rewriteUsd: sums.rewriteMicroUsd / 1e6,
    missedUsd: sums.missedMicroUsd / 1e6,
  };
}

function sumGroups(groups: Group[]): Sums {
  const sums = sumMeasures(groups);
  const billedUsd = sums.billedMicroUsd / 1e6;
  return { ...sumLosses(groups), ...pick(sums, "turns", "outputTokens", "agreed", "disagreed"), billedUsd };
}

function sumCache(groups: Group[]): CacheSums {
  const sums = sumMeasures(groups);
  const toUsd = (microUsd: number): number | null => (sums.timedSessions > 0 ? microUsd / 1e6 : null);
  return {
    policies: [
      { policy: "as_logged", inputUsd: toUsd(sums.inputMicroUsd) },
      { policy: "5m", inputUsd: toUsd(sums.fiveMinuteMicroUsd) },
      { policy: "1h", inputUsd: toUsd(sums.oneHourMicroUsd) },
      { policy: "keep_alive", inputUsd: toUsd(sums.keepAliveMicroUsd), pings: sums.pings },
    ],
    ...pick(sums, "timedSessions", "untimedSessions"),
    days: findDayRange(groups.map(({ firstTimed, lastTimed }) => ({ first: firstTimed, last: lastTimed }))),
    reads: { judged: sums.readsJudged, agreed: sums.readsAgreed, warm: sums.readsWarm, summed: sums.readsSummed },
  };
}

function sumOutput(groups: Group[]): OutputSums {
  const { turns, outputTokens, extraOutputTokens, extraOutputTokensIfEnforced, extraOutputUsd, unpriced } = sumGroups(groups);
  return { turns, outputTokens, extraOutputTokens, extraOutputTokensIfEnforced, extraOutputUsd, unpriced };
}

function findDayRange(groups: Record<"first" | "last", string | null>[]): Figures["days"] {
  const days = groups.flatMap(({ first, last }) => (first && last ? [first, last] : [])).sort();
  const first = days[0];
  const last = days.at(-1);
  return first && last ? { first, last } : null;
}

/** A cause has one group for each severity. This merges them, and sorts the causes by cost. */
function sumCauses(groups: Group[]): CauseFigures[] {
  const worstFirst = groups.toSorted(
    (a, b) => SEVERITIES.indexOf(a.detail as Severity) - SEVERITIES.indexOf(b.detail as Severity),
  );
  const causes = new Map<string, CauseFigures>();
  for (const { key, detail, cause, label, first, last } of worstFirst) {
    if (causes.has(key)) continue;
    const ofCause = groups.filter((group) => group.key === key);
    const { first: firstSeen, last: lastSeen } = findDayRange(ofCause) ?? { first, last };
    const sums = sumLosses(ofCause);
    causes.set(key, { fingerprint: key, cause, label, severity: detail as Severity, firstSeen, lastSeen, ...sums });
  }
  return [...causes.values()].sort(
    (a, b) =>
      sumWaste(b) - sumWaste(a) ||
      b.extraOutputTokens + b.extraOutputTokensIfEnforced - (a.extraOutputTokens + a.extraOutputTokensIfEnforced) ||
      b.blocksLost - a.blocksLost ||
      b.blocksAtRisk - a.blocksAtRisk ||
      b.rewrittenTokens + b.missedTokens - (a.rewrittenTokens + a.missedTokens),
  );
}

function sumRemainder(groups: Group[]): RemainderFigures[] {
  return groups
    .map((group) => ({
      reason: group.key,
      label: REWRITE_REASON_LABELS.get(group.key) ?? group.key,
      firstSeen: group.first,
      lastSeen: group.last,
      ...sumLosses([group]),
    }))
    .sort((a, b) => b.rewriteUsd - a.rewriteUsd || b.rewrittenTokens - a.rewrittenTokens);
}

/** Sums up `source`, which is a subquery with the columns of `rollups`: either rows of that table, or `selectFacts`. */
export async function loadFigures(source: SQL): Promise<Figures> {
  const groups = await database().execute<Group>(sql`
    select groups.*, named.* from (
      select kind, key, detail, min(day)::text as first, max(day)::text as last,
        min(day) filter (where timed_sessions > 0)::text as "firstTimed",
        max(day) filter (where timed_sessions > 0)::text as "lastTimed",
        ${mapMeasures((column, measure) => sql`sum(${column})::float8 as ${sql.identifier(measure)}`)}
      from ${source} source group by kind, key, detail
    ) groups left join lateral (
      select cause, label from ${sessionCauses} where kind = 'cause' and fingerprint = key limit 1
    ) named on true
    order by key, detail`);
  const filterByKind = (wanted: string): Group[] => groups.filter(({ kind }) => kind === wanted);
  const statuses = filterByKind("status");
  const efforts = filterByKind("effort");
  const counts = STATUSES.map((status) => [status, statuses.find(({ key }) => key === status)?.sessions ?? 0]);
  return {
    totals: sumGroups(statuses),
    statuses: Object.fromEntries(counts),
    days: findDayRange(statuses),
    causes: sumCauses(filterByKind("cause")),
    remainder: sumRemainder(filterByKind("remainder")),
    cache: sumCache(statuses),
    byEffort: EFFORTS.map((effort) => ({ effort, ...sumOutput(efforts.filter(({ key }) => key === effort)) })),
    byModel: [...new Set(efforts.map(({ detail }) => detail))]
      .map((model) => ({ model: model || null, ...sumOutput(efforts.filter(({ detail }) => detail === model)) }))
      .sort((a, b) => b.extraOutputTokens - a.extraOutputTokens || b.outputTokens - a.outputTokens),
  };
}
