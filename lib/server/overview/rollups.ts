import { eq, sql } from "drizzle-orm";
import type { Tx } from "@/db/connection";
import { takeLock } from "@/db/locks";
import { rollups } from "@/db/schema/rollups";
import { sessions } from "@/db/schema/sessions";
import { mapMeasures, selectFacts } from "./facts";

/**
 * Maintains the `rollups` table, which has the overview's daily sums.
 *
 * Problem: summing 100,000 sessions on each visit is too slow, and the overview can be filtered by effort, model and tag. So the sums
 * are kept for every combination of filters, and a session is added to each combination that would find it.
 *
 * Example: a session at effort "high" on one model, with the tags "ci" and "prod", is added to 2 × 2 × 3 = 12 combinations: effort
 * "high" or any, its model or any, and "ci", "prod" or any. The overview reads only the rows of the combination that it shows.
 * A filter chooses whole sessions, as in the list, so a session with two models counts in full under each.
 *
 * Invariant: the table always equals the sums over the analysed sessions. So a transaction that changes a session's summary or
 * tags calls `subtractFromRollups` before the change and `addToRollups` after it.
 */

async function addWithSign(tx: Tx, sessionIds: string[], sign: 1 | -1): Promise<void> {
  const chosen = sql`${sessions.id} = any(array(select json_array_elements_text(${JSON.stringify(sessionIds)}::text::json)))`;
  await takeLock(tx, "rollups");
  await tx.execute(sql`
    insert into ${rollups} (sample, effort, model, tag, kind, day, key, detail, ${mapMeasures((column) => column)})
    select sample, effort, model, tag, kind, day, key, detail,
      ${mapMeasures((column) => sql`${sql.raw(`${sign}`)} * sum(${column})`)}
    from ${selectFacts(chosen)} facts,
      lateral (select '' union select unnest(efforts)) e(effort),
      lateral (select '' union select unnest(models)) m(model),
      lateral (select '' union select unnest(tags)) t(tag)
    group by sample, effort, model, tag, kind, day, key, detail
    on conflict on constraint rollups_pk
    do update set ${mapMeasures((column) => sql`${column} = ${rollups}.${column} + excluded.${column}`)}`);
}

/** Call this with the sessions locked, after all the rows of their summaries are written. */
export async function addToRollups(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length > 0) await addWithSign(tx, sessionIds, 1);
}

/** Call this with the sessions locked, before they are changed or deleted. Clearing a session's status counts as a change. */
export async function subtractFromRollups(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  await addWithSign(tx, sessionIds, -1);
  await tx.delete(rollups).where(eq(rollups.sessions, sql`0`));
}
