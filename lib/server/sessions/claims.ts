import { and, isNull, type SQL, sql } from "drizzle-orm";
import { type Computed, isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { IS_STALE } from "../neighbours/starts";
import type { SessionRow } from "./find-session";

/**
 * A server claims a pending session before it analyses it, so that no other server does the same work. A claim is a lease in
 * `claimed_until`: if the server crashes, the claim expires and another server takes over.
 */

export interface PendingSession extends Pick<SessionRow, "id" | "failedAttempts"> {
  /** The number of requests in the session. */
  size: number;
}

const CLAIM_MS = 15_000;
const MS_PER_SESSION = 10;

/** The expiry of a claim on `count` sessions. */
const computeClaimExpiry = (count: number): SQL =>
  sql`now() + ${CLAIM_MS + MS_PER_SESSION * count}::int * interval '1 millisecond'`;

const PENDING_COLUMNS = {
  id: sessions.id,
  failedAttempts: sessions.failedAttempts,
  size: sql<number>`(select count(*)::int from ${sessionRequests} held where held.session_id = sessions.id)`,
};

const HAS_NO_CLAIM = sql`coalesce(${sessions.claimedUntil} < now(), true)`;

/** Selects the sessions that wait for analysis and have no live claim. */
export const IS_UNCLAIMED: SQL = sql`${sessions.status} is null and ${HAS_NO_CLAIM}`;

/** The same for the sessions whose summary is stale, because their neighbours have changed. */
export const IS_STALE_AND_UNCLAIMED: SQL = sql`${IS_STALE} and ${HAS_NO_CLAIM}`;

/** Inserts `count` new sessions already claimed, because the server that commits them analyses them before it answers. */
export const claimOnInsert = (count: number): Computed => [sessions.claimedUntil, computeClaimExpiry(count)];

/** Claims and returns those of the sessions that meet `isDue` and are not locked by another transaction. */
export function claimSessions(ids: string[], isDue: SQL): Promise<PendingSession[]> {
  const claimableIds = sql`select id from ${sessions} where ${isAnyOf(sessions.id, ids)} and ${isDue} for no key update skip locked`;
  return database()
    .update(sessions)
    .set({ claimedUntil: computeClaimExpiry(ids.length) })
    .where(sql`${sessions.id} = any(array(${claimableIds}))`)
    .returning(PENDING_COLUMNS);
}

/** Returns those of the sessions that are pending, whoever has claimed them. */
export function findPendingSessions(ids: string[]): Promise<PendingSession[]> {
  return database()
    .select(PENDING_COLUMNS)
    .from(sessions)
    .where(and(isAnyOf(sessions.id, ids), isNull(sessions.status)));
}
