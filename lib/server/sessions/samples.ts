import { type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Queryable } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import type { SessionRow } from "./find-session";

/** Conditions on sessions. They have no parameters, so that the planner matches them to the index of samples. */
export const IS_SAMPLE: SQL = sql`${sessions.sample}`;
export const IS_REAL: SQL = sql`not ${sessions.sample}`;

/** A condition on another table's rows, by their session's id. */
export function ofRealSession(sessionId: PgColumn): SQL {
  return sql`${sessionId} not in (select ${sessions.id} from ${sessions} where ${IS_SAMPLE})`;
}

export function findSamples(db: Queryable): Promise<Pick<SessionRow, "id" | "uploaderId">[]> {
  return db.select({ id: sessions.id, uploaderId: sessions.uploaderId }).from(sessions).where(IS_SAMPLE);
}
