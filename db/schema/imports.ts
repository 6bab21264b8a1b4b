import { sql } from "drizzle-orm";
import { bigint, index, integer, pgTable, primaryKey, text, timestamp } from "drizzle-orm/pg-core";
import type { GapFacts } from "@/lib/log/gaps";
import type { Problem, SourceSummary } from "@/lib/log/log";
import { exactText, hashText, jsonText, referenceOwner } from "../columns";
import { users } from "./auth";

/** The record of one upload. Until `publishedAt` is set, the upload is under way or abandoned, and none of it is visible. */
export const imports = pgTable(
  "imports",
  {
    id: text("id").primaryKey(),
    /** The name of its first file. */
    name: exactText("name").notNull().default(""),
    /** The tags that the uploader asked to put on its sessions. */
    tags: text("tags").array().notNull().default(sql`'{}'`),
    uploaderId: text("uploader_id").references(() => users.id, { onDelete: "set null" }),
    createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
    publishedAt: timestamp("published_at", { withTimezone: true }),
    /** A heartbeat from the server that is reading the upload. An old value shows that the upload was abandoned. */
    aliveAt: timestamp("alive_at", { withTimezone: true }).notNull().defaultNow(),
    /** A name that the client chooses, to poll or cancel the upload by. It learns `id` only from the final response. */
    progressId: text("progress_id"),
    bytesRead: bigint("bytes_read", { mode: "number" }).notNull().default(0),
    requestsRead: integer("requests_read").notNull().default(0),
    newRequests: integer("new_requests").notNull().default(0),
    duplicates: integer("duplicates").notNull().default(0),
    problems: jsonText("problems").$type<Problem[]>().notNull().default(sql`'[]'`),
    /** The upload's gaps that belong to no session. The import's report shows them as doubts. */
    gaps: jsonText("gaps").$type<GapFacts[]>().notNull().default(sql`'[]'`),
    sources: jsonText("sources").$type<SourceSummary[]>().notNull().default(sql`'[]'`),
  },
  (table) => [
    index("imports_running").on(table.progressId).where(sql`${table.publishedAt} is null`),
    index("imports_published").on(table.publishedAt),
  ],
);

/**
 * Each record of a request in an import, with its file and line, duplicates included. To find an import's sessions, join
 * `session_requests` on the key.
 */
export const placements = pgTable(
  "placements",
  {
    importId: referenceOwner("import_id", imports.id),
    position: integer("position").notNull(),
    key: hashText("key").notNull(),
    file: exactText("file").notNull(),
    index: integer("index").notNull(),
    line: integer("line"),
  },
  (table) => [primaryKey({ columns: [table.importId, table.position] }), index("placements_key").on(table.key)],
);

/**
 * The hashes of content and message nodes that a staged upload needs, whether already stored or not. Garbage collection skips
 * them, even if the last request that uses them is deleted.
 */
export const importHolds = pgTable(
  "import_holds",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    importId: referenceOwner("import_id", imports.id),
    hashes: text("hashes").array().notNull(),
  },
  (table) => [index("import_holds_import").on(table.importId)],
);
