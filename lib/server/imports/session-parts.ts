import { eq, type SQL, sql } from "drizzle-orm";
import { insertRowsIfAny, isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { sessionRequests } from "@/db/schema/requests";
import { sessionParts, sessions } from "@/db/schema/sessions";
import type { Hash } from "@/lib/base/hash";
import { readRetentionDays } from "../sessions/retention";

/** The queries for session ids whose calls are divided among several sessions, its *parts*. plan-sessions.ts has the rule. */

/** A shared session id alone never takes a session past this many requests. */
export const FULL_SESSION_REQUESTS = 1000;

/** For each of these session ids that is divided, the id of its newest part. */
export async function findLatestParts(tx: Tx, idKeys: Hash[]): Promise<Map<Hash, string>> {
  const rows = await tx.execute<{ idKey: Hash; sessionId: string }>(sql`
    select wanted.key as "idKey", latest.session_id as "sessionId"
    from unnest(${sql.param(idKeys)}::text[]) wanted(key), lateral (
      select session_id from ${sessionParts} where id_key = wanted.key order by position desc limit 1
    ) latest`);
  return new Map(rows.map(({ idKey, sessionId }) => [idKey, sessionId]));
}

export async function findAllParts(
  tx: Tx,
  idKeys: Hash[],
): Promise<(Pick<typeof sessionParts.$inferSelect, "idKey"> & Pick<typeof sessions.$inferSelect, "id" | "gaps">)[]> {
  if (idKeys.length === 0) return [];
  return tx
    .select({ idKey: sessionParts.idKey, id: sessions.id, gaps: sessions.gaps })
    .from(sessionParts)
    .innerJoin(sessions, eq(sessions.id, sessionParts.sessionId))
    .where(isAnyOf(sessionParts.idKey, idKeys));
}

/**
 * The number of requests in each session, capped at `FULL_SESSION_REQUESTS`. A session that was created before the retention
 * period counts as full too. Otherwise a trickle of new conversations would keep its old calls from ever being deleted.
 */
export async function measureSessions(tx: Tx, sessionIds: string[]): Promise<Map<string, number>> {
  const rows = await tx.execute<{ id: string; size: number }>(sql`
    select id, case when created_at < now() - ${readRetentionDays()}::float8 * interval '24 hours' then ${FULL_SESSION_REQUESTS}::int
      else (
        select count(*)::int from (
          select from ${sessionRequests} where session_id = sessions.id and not superseded
          order by arrival limit ${FULL_SESSION_REQUESTS}
        ) held
      ) end as size
    from ${sessions} where ${isAnyOf(sessions.id, sessionIds)}`);
  return new Map(rows.map(({ id, size }) => [id, size]));
}

/** The database numbers the parts in the order given, so put an id's newest part last. */
export function insertSessionParts(parts: { idKey: Hash; sessionId: string }[]): SQL[] {
  return insertRowsIfAny(sessionParts, parts).map((insert) => sql`${insert} on conflict do nothing`);
}
