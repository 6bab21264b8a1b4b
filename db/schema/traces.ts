import { boolean, doublePrecision, index, pgTable, text, timestamp } from "drizzle-orm/pg-core";

/** What each service that sends spans has lately sent, for Home's notice. lib/server/traces/notices.ts explains the rows. */
export const traceNotices = pgTable(
  "trace_notices",
  {
    /** The hash of `sender`, `kind` and `message`. */
    id: text("id").primaryKey(),
    /** The hash of the service's name, whatever that is. Empty for a row that belongs to no service. */
    sender: text("sender").notNull(),
    /** The service's name, if it is valid as a tag. This is the only text from a span in the table. */
    service: text("service"),
    kind: text("kind", { enum: ["calls", "no_calls", "unread", "maybe_duplicate", "refused"] }).notNull(),
    message: text("message").notNull(),
    seenAt: timestamp("seen_at", { withTimezone: true }).notNull().defaultNow(),
    /** Good spans have come from the service since. */
    ended: boolean("ended").notNull().default(false),
    dismissed: boolean("dismissed").notNull().default(false),
  },
  (table) => [index("trace_notices_sender").on(table.sender)],
);

/** Where the calls of the last hour lie in their traces, so that a span around one is not taken for a lost call in a later batch. */
export const tracedCalls = pgTable(
  "traced_calls",
  {
    /** The hash of the trace id. */
    trace: text("trace").notNull(),
    from: doublePrecision("from_ms").notNull(),
    to: doublePrecision("to_ms").notNull(),
    seenAt: timestamp("seen_at", { withTimezone: true }).notNull().defaultNow(),
  },
  (table) => [index("traced_calls_trace").on(table.trace)],
);
