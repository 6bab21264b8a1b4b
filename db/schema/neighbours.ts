import { sql } from "drizzle-orm";
import { bigint, boolean, index, pgTable, text, timestamp } from "drizzle-orm/pg-core";
import { hashText } from "../columns";
import { sessions } from "./sessions";

/**
 * Each session's first request that used the prompt cache, indexed so that the sessions just before it are found at once.
 * `lib/server/neighbours/starts.ts` explains and maintains the table. A session without times has no row.
 */
export const sessionStarts = pgTable(
  "session_starts",
  {
    sessionId: text("session_id")
      .primaryKey()
      .references(() => sessions.id, { onDelete: "cascade" }),
    /** A hash of what sessions must have in common to be compared. */
    pool: hashText("pool").notNull(),
    startedAt: timestamp("started_at", { withTimezone: true }).notNull(),
    /** The request's key, which orders sessions that start in the same millisecond. */
    key: hashText("key").notNull(),
    requestId: bigint("request_id", { mode: "number" }).notNull(),
    /** The session's summary was computed with other neighbours than it has now. */
    isStale: boolean("is_stale").notNull().default(false),
  },
  (table) => [
    index("session_starts_order").on(table.pool, table.startedAt, table.key),
    index("session_starts_stale").on(table.sessionId).where(sql`${table.isStale}`),
  ],
);
