import { type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { MEASURES, type Measure } from "@/db/schema/rollups";
import { sessionCauses } from "@/db/schema/sessions";
import { SEVERITIES, type Severity, STATUSES, type Status } from "@/lib/base/vocabulary";
import { EFFORTS, type Effort } from "@/lib/model/api-terms";
import type { Cause } from "@/lib/protocol/results";
import { mapMeasures } from "./facts";

/** Dollar figures cover only tokens with a known price. `unpriced` counts the sessions that also have other tokens. */
export type Sums = Record<
  Exclude<Measure, `${string}MicroUsd`> | "extraOutputUsd" | "rewriteUsd" | "missedUsd" | "billedUsd",
  number
>;

type ExtraOutput = "extraOutputTokens" | "extraOutputTokensIfEnforced" | "extraOutputUsd" | "unpriced";
export type OutputSums = Pick<Sums, ExtraOutput | "turns" | "outputTokens">;

/** The sums for one fingerprint (`cause:kind`), over all sessions that show it. */
export interface CauseFigures
  extends Pick<Sums, ExtraOutput | "sessions" | "blocksLost" | "blocksAtRisk" | "rewrittenTokens" | "rewriteUsd"> {
  fingerprint: string;
  cause: Cause;
  label: string;
  /** The worst severity that it has in any session. */
  severity: Severity;
  firstSeen: string;
  lastSeen: string;
}

/** What a set of sessions adds up to. */
export interface Figures {
  totals: Sums;
  statuses: Record<Status, number>;
  /** The first and last day with a session. Null if there are none. */
  days: { first: string; last: string } | null;
  /** Costliest first. */
  causes: CauseFigures[];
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
  cause: Cause;
  label: string;
};

function sumGroups(groups: Group[]): Sums {
  const sums = Object.fromEntries(MEASURES.map((measure) => [measure, groups.reduce((sum, group) => sum + group[measure], 0)]));
  const { extraOutputMicroUsd, rewriteMicroUsd, missedMicroUsd, billedMicroUsd, ...counts } = sums as Record<Measure, number>;
  return {
    ...counts,
    extraOutputUsd: extraOutputMicroUsd / 1e6,
    rewriteUsd: rewriteMicroUsd / 1e6,
    missedUsd: missedMicroUsd / 1e6,
    billedUsd: billedMicroUsd / 1e6,
  };
}

function sumOutput(groups: Group[]): OutputSums {
  const { turns, outputTokens, extraOutputTokens, extraOutputTokensIfEnforced, extraOutputUsd, unpriced } = sumGroups(groups);
  return { turns, outputTokens, extraOutputTokens, extraOutputTokensIfEnforced, extraOutputUsd, unpriced };
}

function findDayRange(groups: Group[]): Figures["days"] {
  const days = groups.flatMap(({ first, last }) => [first, last]).sort();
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
    const { turns, outputTokens, billedUsd, agreed, disagreed, ...sums } = sumGroups(ofCause);
    causes.set(key, { fingerprint: key, cause, label, severity: detail as Severity, firstSeen, lastSeen, ...sums });
  }
  return [...causes.values()].sort(
    (a, b) =>
      b.extraOutputUsd + b.rewriteUsd - (a.extraOutputUsd + a.rewriteUsd) ||
      b.extraOutputTokens + b.extraOutputTokensIfEnforced - (a.extraOutputTokens + a.extraOutputTokensIfEnforced) ||
      b.blocksLost - a.blocksLost ||
      b.blocksAtRisk - a.blocksAtRisk,
  );
}

/** Sums up `source`, which is a subquery with the columns of `rollups`: either rows of that table, or `selectFacts`. */
export async function loadFigures(source: SQL): Promise<Figures> {
  const groups = await database().execute<Group>(sql`
    select groups.*, named.* from (
      select kind, key, detail, min(day)::text as first, max(day)::text as last,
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
    byEffort: EFFORTS.map((effort) => ({ effort, ...sumOutput(efforts.filter(({ key }) => key === effort)) })),
    byModel: [...new Set(efforts.map(({ detail }) => detail))]
      .map((model) => ({ model: model || null, ...sumOutput(efforts.filter(({ detail }) => detail === model)) }))
      .sort((a, b) => b.extraOutputTokens - a.extraOutputTokens || b.outputTokens - a.outputTokens),
  };
}
