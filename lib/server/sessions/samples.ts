import { type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Queryable } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import type { SessionRow } from "./find-session";

/** These conditions on `sessions` have no parameters, so that the planner can use the partial indexes on them. */
const IS_SAMPLE: SQL = sql`${sessions.sample}`;
/** A built-in sample, or a run of `prefixscope test`. */
export const IS_SYNTHETIC: SQL = sql`(${sessions.sample} or ${sessions.synthetic})`;
export const IS_REAL: SQL = sql`not ${IS_SYNTHETIC}`;

/** `IS_REAL` for the rows of another table, given that table's column of session ids. */
export function isInRealSession(sessionId: PgColumn): SQL {
  return sql`${sessionId} not in (select ${sessions.id} from ${sessions} where ${IS_SYNTHETIC})`;
}

export function findSamples(db: Queryable): Promise<Pick<SessionRow, "id" | "uploaderId">[]> {
  return db.select({ id: sessions.id, uploaderId: sessions.uploaderId }).from(sessions).where(IS_SAMPLE);
}
