import { sql } from "drizzle-orm";
import { index, pgTable, text, timestamp } from "drizzle-orm/pg-core";
import type { ShareLevel } from "@/lib/base/vocabulary";
import type { GapFacts } from "@/lib/log/gaps";
import { exactText, jsonText, referenceOwner } from "../columns";
import { users } from "./auth";
import { sessions } from "./sessions";

/** A share link. Revoking it deletes the row. */
export const shares = pgTable(
  "shares",
  {
    id: text("id").primaryKey(),
    tokenHash: text("token_hash").notNull().unique(),
    sessionId: referenceOwner("session_id", sessions.id),
    level: text("level").$type<ShareLevel>().notNull(),
    /**
     * The ids of the session's request rows when the link was made. Rows never change, so no later upload shows through the
     * link.
     */
    scope: jsonText("scope").$type<number[]>().notNull(),
    /** The session's gaps at that time. They stay, since an upload that fills one later is outside the scope. */
    gaps: jsonText("gaps").$type<GapFacts[]>().notNull().default(sql`'[]'`),
    /** The session's custom title at that time. After a merge, the current title could describe requests outside the scope. */
    customTitle: exactText("custom_title"),
    createdBy: text("created_by").references(() => users.id, { onDelete: "cascade" }),
    createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
    /** Null for a link that never expires. */
    expiresAt: timestamp("expires_at", { withTimezone: true }),
  },
  (table) => [index("shares_session").on(table.sessionId)],
);
