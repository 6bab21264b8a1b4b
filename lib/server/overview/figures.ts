import { type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { MEASURES, type Measure } from "@/db/schema/rollups";
import { sessionCauses } from "@/db/schema/sessions";
import { EFFORTS, type Effort, SEVERITIES, type Severity, STATUSES, type Status } from "@/lib/model/vocabulary";
import type { Cause } from "@/lib/protocol/results";
import { eachMeasure } from "./facts";

/** Dollars cover priced tokens only; `unpriced` counts the sessions that have others. */
export type Sums = Record<Exclude<Measure, `${string}MicroUsd`> | "extraOutputUsd" | "rewriteUsd" | "billedUsd", number>;

type ExtraOutput = "extraOutputTokens" | "extraOutputTokensIfEnforced" | "extraOutputUsd" | "unpriced";
export type OutputSums = Pick<Sums, ExtraOutput | "turns" | "outputTokens">;

/** One distinct cause, however many sessions show it. */
export interface CauseFigures
  extends Pick<Sums, ExtraOutput | "sessions" | "blocksLost" | "blocksAtRisk" | "rewrittenTokens" | "rewriteUsd"> {
  fingerprint: string;
  cause: Cause;
  label: string;
  /** The worst among its sessions. */
  severity: Severity;
  firstSeen: string;
  lastSeen: string;
}

/** What a set of sessions adds up to. */
export interface Figures {
  totals: Sums;
  statuses: Record<Status, number>;
  /** Null where there are no sessions. */
  days: { first: string; last: string } | null;
  /** Costliest first. */
  causes: CauseFigures[];
  byEffort: (OutputSums & { effort: Effort })[];
  byModel: (OutputSums & { model: string | null })[];
}

type Group = Record<Measure, number> & {
  kind: string;
  key: string;
  detail: string;
  first: string;
  last: string;
  cause: Cause;
  label: string;
};

function sumsOf(groups: Group[]): Sums {
  const sums = Object.fromEntries(MEASURES.map((measure) => [measure, groups.reduce((sum, group) => sum + group[measure], 0)]));
  const { extraOutputMicroUsd, rewriteMicroUsd, billedMicroUsd, ...counts } = sums as Record<Measure, number>;
  return {
    ...counts,
    extraOutputUsd: extraOutputMicroUsd / 1e6,
    rewriteUsd: rewriteMicroUsd / 1e6,
    billedUsd: billedMicroUsd / 1e6,
  };
}

function outputOf(groups: Group[]): OutputSums {
  const { turns, outputTokens, extraOutputTokens, extraOutputTokensIfEnforced, extraOutputUsd, unpriced } = sumsOf(groups);
  return { turns, outputTokens, extraOutputTokens, extraOutputTokensIfEnforced, extraOutputUsd, unpriced };
}

function daysOf(groups: Group[]): Figures["days"] {
  const days = groups.flatMap(({ first, last }) => [first, last]).sort();
  const [first, last] = [days[0], days.at(-1)];
  return first && last ? { first, last } : null;
}

function causesOf(groups: Group[]): CauseFigures[] {
  const worstFirst = groups.toSorted(
    (a, b) => SEVERITIES.indexOf(a.detail as Severity) - SEVERITIES.indexOf(b.detail as Severity),
  );
  const causes = new Map<string, CauseFigures>();
  for (const { key, detail, cause, label, first, last } of worstFirst) {
    if (causes.has(key)) continue;
    const own = groups.filter((group) => group.key === key);
    const { first: firstSeen, last: lastSeen } = daysOf(own) ?? { first, last };
    const { turns, outputTokens, billedUsd, agreed, disagreed, ...sums } = sumsOf(own);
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

/** `source` is a subquery in the shape of the rollups. */
export async function figuresOf(source: SQL): Promise<Figures> {
  const groups = await database().execute<Group>(sql`
    select groups.*, named.* from (
      select kind, key, detail, min(day)::text as first, max(day)::text as last,
        ${eachMeasure((column, measure) => sql`sum(${column})::float8 as ${sql.identifier(measure)}`)}
      from ${source} source group by kind, key, detail
    ) groups left join lateral (
      select cause, label from ${sessionCauses} where kind = 'cause' and fingerprint = key limit 1
    ) named on true
    order by key, detail`);
  const ofKind = (wanted: string): Group[] => groups.filter(({ kind }) => kind === wanted);
  const [statuses, efforts] = [ofKind("status"), ofKind("effort")];
  const counts = STATUSES.map((status) => [status, statuses.find(({ key }) => key === status)?.sessions ?? 0]);
  return {
    totals: sumsOf(statuses),
    statuses: Object.fromEntries(counts),
    days: daysOf(statuses),
    causes: causesOf(ofKind("cause")),
    byEffort: EFFORTS.map((effort) => ({ effort, ...outputOf(efforts.filter(({ key }) => key === effort)) })),
    byModel: [...new Set(efforts.map(({ detail }) => detail))]
      .map((model) => ({ model: model || null, ...outputOf(efforts.filter(({ detail }) => detail === model)) }))
      .sort((a, b) => b.extraOutputTokens - a.extraOutputTokens || b.outputTokens - a.outputTokens),
  };
}
