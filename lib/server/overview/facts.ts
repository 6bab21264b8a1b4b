import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { MEASURES, type Measure, rollups } from "@/db/schema/rollups";
import { sessionCauses as causes, sessionEfforts as efforts, sessions } from "@/db/schema/sessions";
import { pick } from "@/lib/base/maps";
import { IS_SYNTHETIC } from "../sessions/samples";

/** A comma-separated list with one piece for each measure. */
export function eachMeasure(piece: (column: SQLWrapper, measure: Measure) => SQLWrapper): SQL {
  return sql.join(
    MEASURES.map((measure) => piece(sql.identifier(rollups[measure].name), measure)),
    sql`, `,
  );
}

function measured(values: Partial<Record<Measure, SQLWrapper>>): SQL {
  return eachMeasure((column, measure) => sql`${measure === "sessions" ? sql`1` : (values[measure] ?? sql`0`)} as ${column}`);
}

const micro = (usd: SQLWrapper): SQL => sql`round(coalesce(${usd}, 0) * 1e6)::bigint`;

function chargesIn(table: typeof sessions | typeof causes): Partial<Record<Measure, SQLWrapper>> {
  const tokens = pick(table, "blocksLost", "blocksAtRisk", "extraOutputTokens", "extraOutputTokensIfEnforced", "rewrittenTokens");
  return { ...tokens, extraOutputMicroUsd: micro(table.extraOutputUsd), rewriteMicroUsd: micro(table.rewriteUsd) };
}

const ofStatus = measured({
  ...chargesIn(sessions),
  ...pick(sessions, "turns", "outputTokens", "agreed", "disagreed"),
  unpriced: sql`(${sessions.unpricedRequests} > 0)::int`,
  billedMicroUsd: micro(sessions.billedUsd),
});

const ofCause = measured({
  ...chargesIn(causes),
  unpriced: sql`(${causes.extraOutputUsd} is null and ${causes.extraOutputTokens} > 0
    or ${causes.rewriteUsd} is null and ${causes.rewrittenTokens} > 0)::int`,
});

const ofEffort = measured({
  ...pick(efforts, "turns", "outputTokens", "extraOutputTokens", "extraOutputTokensIfEnforced"),
  unpriced: sql`(${efforts.extraOutputUsd} is null)::int`,
  extraOutputMicroUsd: micro(efforts.extraOutputUsd),
});

/**
 * What the chosen sessions add to any sum, as a subquery: a row for a session's status, one for each of its causes and
 * one for each model and effort level. A session that waits for analysis adds nothing.
 */
export function factsOf(chosen: SQL): SQL {
  return sql`(
    select ${IS_SYNTHETIC} as sample, ${sessions.efforts}, ${sessions.models}, ${sessions.tags},
      (${sessions.activeAt} at time zone 'UTC')::date as day, fact.*
    from ${sessions}, lateral (
      select 'status' as kind, ${sessions.status} as key, '' as detail, ${ofStatus}
      union all
      select 'cause', ${causes.fingerprint}, ${causes.severity}, ${ofCause}
      from ${causes} where ${causes.sessionId} = ${sessions.id}
      union all
      select 'effort', ${efforts.effort}, coalesce(${efforts.model}, ''), ${ofEffort}
      from ${efforts} where ${efforts.sessionId} = ${sessions.id}
    ) fact
    where ${sessions.status} is not null and ${chosen}
  )`;
}
