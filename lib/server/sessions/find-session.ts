import { eq, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import { database, type Queryable, type Tx } from "@/db/connection";
import { sessionAliases, sessions } from "@/db/schema/sessions";
import { ActionError } from "../errors";

export type SessionRow = typeof sessions.$inferSelect;

export type LockedSession = Pick<
  SessionRow,
  "id" | "revision" | "title" | "customTitle" | "tags" | "status" | "derivedVersion" | "gaps" | "failedAttempts" | "failureReason"
>;

/** Locks the sessions' rows until the transaction ends, and returns them by id. Locking in order of id prevents deadlocks. */
export async function lockSessions(tx: Tx, ids: string[]): Promise<Map<string, LockedSession>> {
  if (ids.length === 0) return new Map();
  const { id, revision, title, customTitle, tags, status, derivedVersion, gaps, failedAttempts, failureReason } = sessions;
  const rows = await tx
    .select({ id, revision, title, customTitle, tags, status, derivedVersion, gaps, failedAttempts, failureReason })
    .from(sessions)
    .where(isAnyOf(id, [...new Set(ids)]))
    .orderBy(id)
    .for("no key update");
  return new Map(rows.map((row) => [row.id, row]));
}

export function createNoSuchSessionError(): ActionError {
  return new ActionError(404, "not_found", "There is no such session. It may have been deleted.");
}

/** Takes a session's id, or the id of a session that was merged into it. */
export async function lookUpSession(id: string, db: Queryable): Promise<SessionRow | undefined> {
  const alias = db.select({ id: sessionAliases.sessionId }).from(sessionAliases).where(eq(sessionAliases.id, id));
  const [session] = await db
    .select()
    .from(sessions)
    .where(eq(sessions.id, sql`coalesce(${alias}, ${id})`));
  return session;
}

/** Like `lookUpSession`, but throws a 404 if there is none. */
export async function findSession(id: string, db: Queryable = database()): Promise<SessionRow> {
  const session = await lookUpSession(id, db);
  if (!session) throw createNoSuchSessionError();
  return session;
}
