import { sql } from "drizzle-orm";
import { bigint, boolean, index, pgTable, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { LoggedRequest, LoggedResponse } from "@/lib/log/log";
import { hashText, jsonText } from "../columns";
import { sessions } from "./sessions";

/** The fields of a request that no query looks into. */
export type RequestDetails = Omit<LoggedRequest, "key" | "importId" | "params" | "system" | "tools" | "messages" | "response"> & {
  response: Omit<LoggedResponse, "body"> | null;
};

/** A request as one import logged it. Rows never change: a reply that arrives later makes a second row. */
export const requests = pgTable(
  "requests",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    key: hashText("key").notNull(),
    /** The import that staged it. */
    importId: text("import_id").notNull(),
    params: hashText("params").notNull(),
    system: hashText("system"),
    tools: hashText("tools"),
    messages: hashText("messages"),
    /** Where the messages are several chains, the last node of each. No node need then have the hash in `messages`. */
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

/** A row here publishes a request. It is small, so that a large import is published in one short step. */
export const sessionRequests = pgTable(
  "session_requests",
  {
    requestId: bigint("request_id", { mode: "number" })
      .primaryKey()
      .references(() => requests.id, { onDelete: "cascade" }),
    key: hashText("key").notNull(),
    /** The key that it has in a log without its reply. */
    openKey: hashText("open_key").notNull(),
    sessionId: text("session_id")
      .notNull()
      .references(() => sessions.id),
    /** The order of arrival: the id of the request's first row. */
    arrival: bigint("arrival", { mode: "number" }).notNull(),
    /** A later row has its reply. This one stays for the imports and share links that name it. */
    superseded: boolean("superseded").notNull().default(false),
  },
  (table) => [
    uniqueIndex("session_requests_once").on(table.key).where(sql`not ${table.superseded}`),
    index("session_requests_key").on(table.key),
    index("session_requests_open_key").on(table.openKey),
    index("session_requests_session").on(table.sessionId, table.arrival),
  ],
);

/** Two requests that can belong to one session share a key, so an import finds its relatives without loading the rest. */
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
