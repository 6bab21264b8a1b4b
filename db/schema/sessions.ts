import { type SQL, sql } from "drizzle-orm";
import { bigint, boolean, doublePrecision, index, integer, pgTable, primaryKey, text, timestamp } from "drizzle-orm/pg-core";
import type { Severity, Status } from "@/lib/base/vocabulary";
import type { GapFacts } from "@/lib/log/gaps";
import type { Effort } from "@/lib/model/api-terms";
import type { Cause, Doubt } from "@/lib/protocol/results";
import { exactText, hashText, jsonText, referenceOwner } from "../columns";
import { users } from "./auth";

/**
 * The condition for a "side call": a session of one request, with no thinking to judge, nothing wrong and no custom title, such
 * as a call to a summariser. The list can hide these. The expression is never null, and has no parameters so that the planner
 * can use the partial index on it.
 */
export const IS_SIDE_CALL: SQL = sql`(requests = 1 and status is not null and status = 'untested' and custom_title is null)`;

export interface StoredGap extends GapFacts {
  /** The number of requests that the session had when the gap was recorded. */
  sessionSize: number;
  /**
   * The number of the session's requests in the upload that had the gap. Null if there were none, or if the upload was only a
   * piece of a log. An upload that fills the gap exceeds `sessionSize` or `uploadSize`.
   */
  uploadSize: number | null;
}

/** An earlier session, as two row ids: its first request, and its last one before the session that it is compared with began. */
export type Neighbour = [firstRowId: number, latestRowId: number];

/** Why an analysis failed. These values are stored, so add new ones and never rename any. */
export type FailureReason = "timeout" | "conflict" | "database_unavailable" | "out_of_memory" | "internal";

/** The columns from `derivedVersion` on are a cached summary of the session's analysis, and can be computed again. */
export const sessions = pgTable(
  "sessions",
  {
    id: text("id").primaryKey(),
    /** Set by a person, and shown in place of `title`. */
    customTitle: exactText("custom_title"),
    tags: text("tags").array().notNull().default(sql`'{}'`),
    /** The session holds only a built-in sample. Alerts, metrics and the figures of real sessions leave it out. */
    sample: boolean("sample").notNull().default(false),
    uploaderId: text("uploader_id").references(() => users.id, { onDelete: "set null" }),
    createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
    /** When the session last gained a request or a reply. Retention counts from this time. */
    updatedAt: timestamp("updated_at", { withTimezone: true }).notNull().defaultNow(),
    /** Goes up whenever the session's requests, gaps or neighbours change. */
    revision: integer("revision").notNull().default(1),
    /**
     * The calls that the log is known to lack, with one entry for each reason. Like the requests, they are input to the
     * analysis.
     */
    gaps: jsonText("gaps").$type<StoredGap[]>().notNull().default(sql`'[]'`),
    /** No server starts to analyse the session before this time, because a server is at work on it or the last attempt failed. */
    claimedUntil: timestamp("claimed_until", { withTimezone: true }),
    /** The number of analyses that failed in a row, and why the last one did. */
    failedAttempts: integer("failed_attempts").notNull().default(0),
    failureReason: text("failure_reason").$type<FailureReason>(),

    /** The version of the engine and model table that computed the columns below. It is null whenever `status` is. */
    derivedVersion: text("derived_version"),
    /** Null while the session waits to be analysed. The other figures are then those of its last analysis. */
    status: text("status").$type<Status>(),
    /** The sessions that the summary's model of the prompt cache saw besides this one, latest first. */
    neighbours: jsonText("neighbours").$type<Neighbour[]>().notNull().default(sql`'[]'`),
    doubts: jsonText("doubts").$type<Doubt[]>().notNull().default(sql`'[]'`),
    /** The session is a run of `prefixscope test`. Like a sample, it counts in no alert, metric or real figure. */
    synthetic: boolean("synthetic").notNull().default(false),
    title: exactText("title").notNull().default(""),
    /** The list's miniature timeline, as in `SessionSummary.strip`. */
    strip: text("strip").notNull().default(""),
    models: text("models").array().notNull().default(sql`'{}'`),
    efforts: text("efforts").array().$type<Effort[]>().notNull().default(sql`'{}'`),
    conversations: integer("conversations").notNull().default(0),
    turns: integer("turns").notNull().default(0),
    requests: integer("requests").notNull().default(0),
    blocksLost: integer("blocks_lost").notNull().default(0),
    blocksAtRisk: integer("blocks_at_risk").notNull().default(0),
    startedAt: timestamp("started_at", { withTimezone: true }),
    endedAt: timestamp("ended_at", { withTimezone: true }),
    /** `endedAt`, or `updatedAt` for a log without times. */
    activeAt: timestamp("active_at", { withTimezone: true }).notNull().defaultNow(),
    billedUsd: doublePrecision("billed_usd"),
    unpricedRequests: integer("unpriced_requests").notNull().default(0),
    turnsWithoutUsage: integer("turns_without_usage").notNull().default(0),
    outputTokens: bigint("output_tokens", { mode: "number" }).notNull().default(0),
    extraOutputTokens: bigint("extra_output_tokens", { mode: "number" }).notNull().default(0),
    extraOutputTokensIfEnforced: bigint("extra_output_tokens_if_enforced", { mode: "number" }).notNull().default(0),
    extraOutputUsd: doublePrecision("extra_output_usd"),
    rewrittenTokens: bigint("rewritten_tokens", { mode: "number" }).notNull().default(0),
    rewriteUsd: doublePrecision("rewrite_usd"),
    missedTokens: bigint("missed_tokens", { mode: "number" }).notNull().default(0),
    missedUsd: doublePrecision("missed_usd"),
    /** The cost of the extra output, the cache rewrites and the missed reads together. The list sorts by it. */
    wasteUsd: doublePrecision("waste_usd").notNull().default(0),
    /** The cost of the input as logged, and under each other cache lifetime. The last three are null for a log without times. */
    inputUsd: doublePrecision("input_usd"),
    fiveMinuteUsd: doublePrecision("five_minute_usd"),
    oneHourUsd: doublePrecision("one_hour_usd"),
    keepAliveUsd: doublePrecision("keep_alive_usd"),
    pings: integer("pings").notNull().default(0),
    /** As in `CacheReads`. */
    readsJudged: integer("reads_judged").notNull().default(0),
    readsAgreed: integer("reads_agreed").notNull().default(0),
    readsWarm: integer("reads_warm").notNull().default(0),
    readsSummed: integer("reads_summed").notNull().default(0),
    /**
     * These four count each block once for each request that carries it, so they grow with the square of the turns and need 64
     * bits.
     */
    agreed: bigint("agreed", { mode: "number" }).notNull().default(0),
    disagreed: bigint("disagreed", { mode: "number" }).notNull().default(0),
    predicted: bigint("predicted", { mode: "number" }).notNull().default(0),
    reported: bigint("reported", { mode: "number" }).notNull().default(0),
  },
  (table) => [
    index("sessions_active").on(table.activeAt, table.id),
    index("sessions_waste").on(table.wasteUsd, table.id),
    index("sessions_blocks_lost").on(table.blocksLost, table.id),
    index("sessions_turns").on(table.turns, table.id),
    index("sessions_status").on(table.status, table.activeAt),
    index("sessions_derived_version").on(table.derivedVersion),
    index("sessions_updated").on(table.updatedAt),
    index("sessions_samples").on(table.id).where(sql`${table.sample}`),
    index("sessions_synthetic").on(table.id).where(sql`${table.sample} or ${table.synthetic}`),
    index("sessions_side_calls").on(table.activeAt).where(IS_SIDE_CALL),
  ],
);

/** The ids of sessions that were merged into an older session. Links to those ids go on working. */
export const sessionAliases = pgTable(
  "session_aliases",
  { id: text("id").primaryKey(), sessionId: referenceOwner("session_id", sessions.id) },
  (table) => [index("session_aliases_session").on(table.sessionId)],
);

/**
 * When a log's session id has more calls than one session takes, they are divided among several sessions, which are listed here.
 * A session id whose calls fit one session has no rows.
 */
export const sessionParts = pgTable(
  "session_parts",
  {
    /** A hash of the session id that the log gives. */
    idKey: hashText("id_key").notNull(),
    sessionId: referenceOwner("session_id", sessions.id),
    /** New conversations go to the part with the highest position. */
    position: bigint("position", { mode: "number" }).generatedAlwaysAsIdentity(),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.idKey] }),
    index("session_parts_latest").on(table.idKey, table.position),
  ],
);

/** The name of each file that held one of the session's requests. Treat a name as log text: it can be private. */
export const sessionFiles = pgTable(
  "session_files",
  {
    sessionId: referenceOwner("session_id", sessions.id),
    name: exactText("name").notNull(),
    /** `lower(name)`, stored because computing it would take most of a search's time. */
    lowerName: text("lower_name").notNull(),
    seenAt: timestamp("seen_at", { withTimezone: true }).notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.name] })],
);

/** A session's findings, summed by fingerprint (`cause:kind`). Part of the cached summary. */
export const sessionCauses = pgTable(
  "session_causes",
  {
    sessionId: referenceOwner("session_id", sessions.id),
    fingerprint: text("fingerprint").notNull(),
    cause: text("cause").$type<Cause>().notNull(),
    severity: text("severity").$type<Severity>().notNull(),
    label: text("label").notNull(),
    blocksLost: integer("blocks_lost").notNull(),
    blocksAtRisk: integer("blocks_at_risk").notNull().default(0),
    extraOutputTokens: bigint("extra_output_tokens", { mode: "number" }).notNull(),
    extraOutputTokensIfEnforced: bigint("extra_output_tokens_if_enforced", { mode: "number" }).notNull(),
    extraOutputUsd: doublePrecision("extra_output_usd"),
    rewrittenTokens: bigint("rewritten_tokens", { mode: "number" }).notNull(),
    rewriteUsd: doublePrecision("rewrite_usd"),
    missedTokens: bigint("missed_tokens", { mode: "number" }).notNull().default(0),
    missedUsd: doublePrecision("missed_usd"),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.fingerprint] }),
    index("session_causes_fingerprint").on(table.fingerprint),
  ],
);

/** A session's cache rewrites that no finding bears, summed by reason, such as `cache_expired`. Part of the cached summary. */
export const sessionRemainders = pgTable(
  "session_remainders",
  {
    sessionId: referenceOwner("session_id", sessions.id),
    reason: text("reason").notNull(),
    tokens: bigint("tokens", { mode: "number" }).notNull(),
    usd: doublePrecision("usd"),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.reason] }), index("session_remainders_reason").on(table.reason)],
);

/** A session's output, summed by effort level and model. Part of the cached summary. */
export const sessionEfforts = pgTable(
  "session_efforts",
  {
    sessionId: referenceOwner("session_id", sessions.id),
    effort: text("effort").$type<Effort>().notNull(),
    model: text("model"),
    turns: integer("turns").notNull(),
    outputTokens: bigint("output_tokens", { mode: "number" }).notNull(),
    extraOutputTokens: bigint("extra_output_tokens", { mode: "number" }).notNull(),
    extraOutputTokensIfEnforced: bigint("extra_output_tokens_if_enforced", { mode: "number" }).notNull(),
    extraOutputUsd: doublePrecision("extra_output_usd"),
  },
  (table) => [index("session_efforts_session").on(table.sessionId)],
);
