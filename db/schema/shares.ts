import { sql } from "drizzle-orm";
import { index, pgTable, text, timestamp } from "drizzle-orm/pg-core";
import type { GapFacts } from "@/lib/log/gaps";
import type { ShareLevel } from "@/lib/model/vocabulary";
import { exactText, jsonText, ownerId } from "../columns";
import { users } from "./auth";
import { sessions } from "./sessions";

/** A share link. Revoking it deletes the row. */
export const shares = pgTable(
  "shares",
  {
    id: text("id").primaryKey(),
    tokenHash: text("token_hash").notNull().unique(),
    sessionId: ownerId("session_id", sessions.id),
    level: text("level").$type<ShareLevel>().notNull(),
    /** The request rows that the session had when the link was made. Rows never change, so nothing can widen it. */
    scope: jsonText("scope").$type<number[]>().notNull(),
    /** The session's gaps at that time. A later upload that fills one is outside the scope. */
    gaps: jsonText("gaps").$type<GapFacts[]>().notNull().default(sql`'[]'`),
    /** The session's custom title at that time. After a merge, the session's own can name something else. */
    customTitle: exactText("custom_title"),
    createdBy: text("created_by").references(() => users.id, { onDelete: "cascade" }),
    createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
    /** Null for a link that never expires. */
    expiresAt: timestamp("expires_at", { withTimezone: true }),
  },
  (table) => [index("shares_session").on(table.sessionId)],
);
