import { eq, sql } from "drizzle-orm";
import { database, type Queryable } from "@/db/connection";
import { sessionAliases, sessions } from "@/db/schema/sessions";
import { ActionError } from "../errors";

export type SessionRow = typeof sessions.$inferSelect;

export function noSuchSession(): ActionError {
  return new ActionError(404, "not_found", "There is no such session. It may have been deleted.");
}

/** Takes a session's id, or that of one which was merged into it. */
export async function lookUpSession(id: string, db: Queryable): Promise<SessionRow | undefined> {
  const alias = db.select({ id: sessionAliases.sessionId }).from(sessionAliases).where(eq(sessionAliases.id, id));
  const [session] = await db
    .select()
    .from(sessions)
    .where(eq(sessions.id, sql`coalesce(${alias}, ${id})`));
  return session;
}

export async function findSession(id: string, db: Queryable = database()): Promise<SessionRow> {
  const session = await lookUpSession(id, db);
  if (!session) throw noSuchSession();
  return session;
}
