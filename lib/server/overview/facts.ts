import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { MEASURES, type Measure, rollups } from "@/db/schema/rollups";
import {
  sessionCauses as causes,
  sessionEfforts as efforts,
  sessionRemainders as remainders,
  sessions,
} from "@/db/schema/sessions";
import { pick } from "@/lib/base/maps";
import { IS_SYNTHETIC } from "../sessions/samples";

/** Builds a comma-separated SQL list with one piece for each measure, which is a summed column of `rollups`. */
export function mapMeasures(piece: (column: SQLWrapper, measure: Measure) => SQLWrapper): SQL {
  return sql.join(
    MEASURES.map((measure) => piece(sql.identifier(rollups[measure].name), measure)),
    sql`, `,
  );
}

/** A select list of all measures. A measure that is not given is 0, and `sessions` is always 1. */
function selectMeasures(values: Partial<Record<Measure, SQLWrapper>>): SQL {
  return mapMeasures((column, measure) => sql`${measure === "sessions" ? sql`1` : (values[measure] ?? sql`0`)} as ${column}`);
}

const toMicroUsd = (usd: SQLWrapper): SQL => sql`round(coalesce(${usd}, 0) * 1e6)::bigint`;

function pickLosses(table: typeof sessions | typeof causes): Partial<Record<Measure, SQLWrapper>> {
  const tokens = pick(table, "blocksLost", "blocksAtRisk", "extraOutputTokens", "extraOutputTokensIfEnforced", "rewrittenTokens");
  return {
    ...tokens,
    missedTokens: table.missedTokens,
    extraOutputMicroUsd: toMicroUsd(table.extraOutputUsd),
    rewriteMicroUsd: toMicroUsd(table.rewriteUsd),
    missedMicroUsd: toMicroUsd(table.missedUsd),
  };
}

/** A session takes part in the comparison of cache lifetimes only if it has a price under each of them. */
export const IS_TIMED: SQL = sql`(${sessions.fiveMinuteUsd} is not null)`;

const LIFETIME_MEASURES = {
  timedSessions: sql`${IS_TIMED}::int`,
  untimedSessions: sql`(${sessions.inputUsd} is not null and not ${IS_TIMED})::int`,
  inputMicroUsd: toMicroUsd(sql`case when ${IS_TIMED} then ${sessions.inputUsd} end`),
  fiveMinuteMicroUsd: toMicroUsd(sessions.fiveMinuteUsd),
  oneHourMicroUsd: toMicroUsd(sessions.oneHourUsd),
  keepAliveMicroUsd: toMicroUsd(sessions.keepAliveUsd),
  pings: sessions.pings,
};

const STATUS_MEASURES = selectMeasures({
  ...pickLosses(sessions),
  ...pick(sessions, "turns", "outputTokens", "agreed", "disagreed"),
  ...pick(sessions, "readsJudged", "readsAgreed", "readsWarm", "readsSummed"),
  ...LIFETIME_MEASURES,
  unpriced: sql`(${sessions.unpricedRequests} > 0)::int`,
  billedMicroUsd: toMicroUsd(sessions.billedUsd),
});

const CAUSE_MEASURES = selectMeasures({
  ...pickLosses(causes),
  unpriced: sql`(${causes.extraOutputUsd} is null and ${causes.extraOutputTokens} > 0
    or ${causes.rewriteUsd} is null and ${causes.rewrittenTokens} > 0
    or ${causes.missedUsd} is null and ${causes.missedTokens} > 0)::int`,
});

const REMAINDER_MEASURES = selectMeasures({
  rewrittenTokens: remainders.tokens,
  rewriteMicroUsd: toMicroUsd(remainders.usd),
  unpriced: sql`(${remainders.usd} is null)::int`,
});

const EFFORT_MEASURES = selectMeasures({
  ...pick(efforts, "turns", "outputTokens", "extraOutputTokens", "extraOutputTokensIfEnforced"),
  unpriced: sql`(${efforts.extraOutputUsd} is null)::int`,
  extraOutputMicroUsd: toMicroUsd(efforts.extraOutputUsd),
});

/**
 * A subquery of the "facts" that the chosen sessions add to the overview's sums. Each session gives one row for its status, one
 * for each of its causes, one for each reason for rewrites that no cause bears, and one for each pair of effort level and model.
 * A session that waits for analysis gives none.
 */
export function selectFacts(chosen: SQL): SQL {
  return sql`(
    select ${IS_SYNTHETIC} as sample, ${sessions.efforts}, ${sessions.models}, ${sessions.tags},
      (${sessions.activeAt} at time zone 'UTC')::date as day, fact.*
    from ${sessions}, lateral (
      select 'status' as kind, ${sessions.status} as key, '' as detail, ${STATUS_MEASURES}
      union all
      select 'cause', ${causes.fingerprint}, ${causes.severity}, ${CAUSE_MEASURES}
      from ${causes} where ${causes.sessionId} = ${sessions.id}
      union all
      select 'remainder', ${remainders.reason}, '', ${REMAINDER_MEASURES}
      from ${remainders} where ${remainders.sessionId} = ${sessions.id}
      union all
      select 'effort', ${efforts.effort}, coalesce(${efforts.model}, ''), ${EFFORT_MEASURES}
      from ${efforts} where ${efforts.sessionId} = ${sessions.id}
    ) fact
    where ${sessions.status} is not null and ${chosen}
  )`;
}
