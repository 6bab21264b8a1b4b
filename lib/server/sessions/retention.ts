import { lt, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { removeSessions } from "./delete-session";
import { SESSIONS_PER_STEP } from "./each-session";

/** Null means that sessions are kept until someone deletes them. */
export function readRetentionDays(): number | null {
  const setting = process.env.PREFIXSCOPE_RETENTION_DAYS;
  if (!setting) return null;
  const days = Number(setting);
  if (!(days > 0 && days <= 36_500))
    throw new Error("PREFIXSCOPE_RETENTION_DAYS must be a number above 0, or unset to keep everything.");
  return days;
}

/** Deletes expired sessions. Age counts from a session's last upload, so an old log that was just uploaded stays. */
export async function applyRetention(days: number): Promise<void> {
  const expired = lt(sessions.updatedAt, sql`now() - ${days}::float8 * interval '24 hours'`);
  // Counting first spares most sweeps the lock.
  let hasMore = (await database().$count(sessions, expired)) > 0;
  while (hasMore) {
    hasMore = await withExclusiveStoreLock(async (tx) => {
      const rows = await tx.select({ id: sessions.id }).from(sessions).where(expired).limit(SESSIONS_PER_STEP);
      if (rows.length > 0) await removeSessions(tx, pluck(rows, "id"));
      return rows.length === SESSIONS_PER_STEP;
    });
  }
}
