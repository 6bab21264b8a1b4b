import { sql } from "drizzle-orm";
import { bigint, boolean, index, pgTable, primaryKey, text, timestamp, uniqueIndex } from "drizzle-orm/pg-core";
import type { LoggedRequest, LoggedResponse } from "@/lib/log/log";
import { exactText, hashText, jsonText } from "../columns";
import { sessions } from "./sessions";

/** The fields of a request that no query looks into, which share one JSON column. */
export type RequestDetails = Omit<LoggedRequest, "key" | "importId" | "params" | "system" | "tools" | "messages" | "response"> & {
  response: Omit<LoggedResponse, "body"> | null;
};

/**
 * A request as one import logged it. Rows never change: a reply that arrives later makes a second row. So a share link can name
 * its requests by row id.
 */
export const requests = pgTable(
  "requests",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    /**
     * `lib/log/request-keys.ts` explains the keys. This column and the next hashes refer to `contents`, and `messages` to
     * `message_nodes`.
     */
    key: hashText("key").notNull(),
    /** The import that wrote the row. */
    importId: text("import_id").notNull(),
    params: hashText("params").notNull(),
    system: hashText("system"),
    tools: hashText("tools"),
    messages: hashText("messages"),
    /**
     * Set if the messages are stored as several chains: the last node of each. `messages` then need not be the hash of any
     * stored node.
     */
    chains: text("chains").array(),
    responseBody: hashText("response_body"),
    details: jsonText("details").$type<RequestDetails>().notNull(),
  },
  (table) => [
    index("requests_import").on(table.importId),
    index("requests_params").on(table.params),
    index("requests_system").on(table.system),
    index("requests_tools").on(table.tools),
    index("requests_messages").on(table.messages),
    index("requests_chains").using("gin", table.chains).where(sql`${table.chains} is not null`),
    index("requests_response_body").on(table.responseBody),
  ],
);

/**
 * Puts a request into a session, which makes it visible ("publishes" it). The rows are small, so that a large import can write
 * its requests bit by bit and then publish them all in one short transaction.
 */
export const sessionRequests = pgTable(
  "session_requests",
  {
    requestId: bigint("request_id", { mode: "number" })
      .primaryKey()
      .references(() => requests.id, { onDelete: "cascade" }),
    key: hashText("key").notNull(),
    /** The key that the request has in a log that lacks its reply. */
    openKey: hashText("open_key").notNull(),
    sessionId: text("session_id")
      .notNull()
      .references(() => sessions.id),
    /** The id of the request's first row. It orders a session's requests, and stays when a later row supersedes this one. */
    arrival: bigint("arrival", { mode: "number" }).notNull(),
    /** A later row has the same request with a fuller reply. This row stays for the imports and share links that refer to it. */
    superseded: boolean("superseded").notNull().default(false),
    /** When the request started. Null if it has no time, or did not use the prompt cache, like a token count or a failed call. */
    usedCacheAt: timestamp("used_cache_at", { withTimezone: true }),
    /** As the request spells it. */
    model: exactText("model"),
  },
  (table) => [
    uniqueIndex("session_requests_once").on(table.key).where(sql`not ${table.superseded}`),
    index("session_requests_key").on(table.key),
    index("session_requests_open_key").on(table.openKey),
    index("session_requests_session").on(table.sessionId, table.arrival),
    index("session_requests_cache_order")
      .on(table.sessionId, table.usedCacheAt, table.key)
      .where(sql`${table.usedCacheAt} is not null and not ${table.superseded}`),
  ],
);

/**
 * An index of what can tie a request to others, such as hashes of its signatures and of its session id. Two requests that can
 * belong to one session share a key, so an import loads only those stored requests that share a key with its own.
 */
export const linkKeys = pgTable(
  "link_keys",
  {
    key: hashText("key").notNull(),
    requestId: bigint("request_id", { mode: "number" })
      .notNull()
      .references(() => requests.id, { onDelete: "cascade" }),
  },
  (table) => [primaryKey({ columns: [table.key, table.requestId] }), index("link_keys_request").on(table.requestId)],
);
