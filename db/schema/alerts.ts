import { sql } from "drizzle-orm";
import { boolean, check, index, integer, pgTable, text, timestamp } from "drizzle-orm/pg-core";

/** The server's webhook. The table has at most one row. */
export const alertSettings = pgTable(
  "alert_settings",
  {
    id: integer("id").primaryKey().default(1),
    url: text("url").notNull(),
    format: text("format", { enum: ["json", "slack"] }).notNull(),
    secret: text("secret").notNull(),
    /** The address at which the admin reached this server. An alert's link starts with it unless `PUBLIC_URL` is set. */
    origin: text("origin").notNull(),
    onNewCause: boolean("on_new_cause").notNull(),
    /** Alert when this many sessions broke within `windowHours`. Null turns it off. */
    brokenThreshold: integer("broken_threshold"),
    windowHours: integer("window_hours").notNull(),
    thresholdAlertedAt: timestamp("threshold_alerted_at", { withTimezone: true }),
  },
  (table) => [check("alert_settings_one_row", sql`${table.id} = 1`)],
);

/**
 * Every cause that a real session has shown, so that it is reported as new only once. Rows outlive their sessions, and hold no
 * log text.
 */
export const seenCauses = pgTable("seen_causes", {
  fingerprint: text("fingerprint").primaryKey(),
  /** False while the cause has only been a risk or a loss, and never a break. */
  broke: boolean("broke").notNull().default(false),
  seenAt: timestamp("seen_at", { withTimezone: true }).notNull().defaultNow(),
});

/** An outbox. An alert is written in the transaction that detects it, and any server can then send it. */
export const alerts = pgTable(
  "alerts",
  {
    id: text("id").primaryKey(),
    type: text("type", { enum: ["new_cause", "broken_sessions"] }).notNull(),
    message: text("message").notNull(),
    /** The path on this server that the alert links to. */
    path: text("path").notNull(),
    /** JSON text: the figures behind the message. */
    data: text("data").notNull(),
    createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
    attempts: integer("attempts").notNull().default(0),
    /** Null once the alert was delivered or given up. */
    nextAttemptAt: timestamp("next_attempt_at", { withTimezone: true }).defaultNow(),
    deliveredAt: timestamp("delivered_at", { withTimezone: true }),
    lastFailure: text("last_failure"),
  },
  (table) => [index("alerts_due").on(table.nextAttemptAt)],
);
