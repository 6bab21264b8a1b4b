import { and, isNull, type SQL, sql } from "drizzle-orm";
import { anyOf, type Computed } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import type { SessionRow } from "./find-session";

/** A server claims a session before it analyses it, so that no other does the same work. A claim outlives a crash only briefly. */

export interface Pending extends Pick<SessionRow, "id" | "failedAttempts"> {
  /** Its number of requests. */
  size: number;
}

const CLAIM_MS = 15_000;
const MS_PER_SESSION = 10;

const claimEnd = (count: number): SQL => sql`now() + ${CLAIM_MS + MS_PER_SESSION * count}::int * interval '1 millisecond'`;

const PENDING = {
  id: sessions.id,
  failedAttempts: sessions.failedAttempts,
  size: sql<number>`(select count(*)::int from ${sessionRequests} held where held.session_id = sessions.id)`,
};

export const IS_UNCLAIMED: SQL = sql`${sessions.status} is null and coalesce(${sessions.claimedUntil} < now(), true)`;

/** For sessions that an upload begins, and analyses before it answers. No page waits for those. */
export const claimedFromTheStart = (count: number): Computed => [sessions.claimedUntil, claimEnd(count)];

/** Those of these sessions that wait for analysis and that nobody else has claimed or is writing to. */
export function claim(ids: string[]): Promise<Pending[]> {
  const free = sql`select id from ${sessions} where ${anyOf(sessions.id, ids)} and ${IS_UNCLAIMED} for no key update skip locked`;
  return database()
    .update(sessions)
    .set({ claimedUntil: claimEnd(ids.length) })
    .where(sql`${sessions.id} = any(array(${free}))`)
    .returning(PENDING);
}

export function pendingAmong(ids: string[]): Promise<Pending[]> {
  return database()
    .select(PENDING)
    .from(sessions)
    .where(and(anyOf(sessions.id, ids), isNull(sessions.status)));
}
