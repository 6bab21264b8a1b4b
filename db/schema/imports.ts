import { sql } from "drizzle-orm";
import { bigint, index, integer, pgTable, primaryKey, text, timestamp } from "drizzle-orm/pg-core";
import type { GapFacts } from "@/lib/log/gaps";
import type { Problem, SourceSummary } from "@/lib/log/log";
import { exactText, hashText, jsonText, ownerId } from "../columns";
import { users } from "./auth";

/** One upload. Until `publishedAt` is set it is running or abandoned, and nothing of it shows. */
export const imports = pgTable(
  "imports",
  {
    id: text("id").primaryKey(),
    /** The name of its first file. */
    name: exactText("name").notNull().default(""),
    /** What the uploader asked its sessions to be tagged with. */
    tags: text("tags").array().notNull().default(sql`'{}'`),
    uploaderId: text("uploader_id").references(() => users.id, { onDelete: "set null" }),
    createdAt: timestamp("created_at", { withTimezone: true }).notNull().defaultNow(),
    publishedAt: timestamp("published_at", { withTimezone: true }),
    /** The server that runs it keeps this recent. */
    aliveAt: timestamp("alive_at", { withTimezone: true }).notNull().defaultNow(),
    /** Chosen by the uploader, who needs a name to ask for progress by before the reply gives `id`. */
    progressId: text("progress_id"),
    bytesRead: bigint("bytes_read", { mode: "number" }).notNull().default(0),
    requestsRead: integer("requests_read").notNull().default(0),
    newRequests: integer("new_requests").notNull().default(0),
    duplicates: integer("duplicates").notNull().default(0),
    problems: jsonText("problems").$type<Problem[]>().notNull().default(sql`'[]'`),
    /** Its gaps that fall on no session. Its report has them as doubts. */
    gaps: jsonText("gaps").$type<GapFacts[]>().notNull().default(sql`'[]'`),
    sources: jsonText("sources").$type<SourceSummary[]>().notNull().default(sql`'[]'`),
  },
  (table) => [
    index("imports_running").on(table.progressId).where(sql`${table.publishedAt} is null`),
    index("imports_published").on(table.publishedAt),
  ],
);

/** Which requests an import held and where, duplicates too. Join `session_requests` on the key for its sessions. */
export const placements = pgTable(
  "placements",
  {
    importId: ownerId("import_id", imports.id),
    position: integer("position").notNull(),
    key: hashText("key").notNull(),
    file: exactText("file").notNull(),
    index: integer("index").notNull(),
    line: integer("line"),
  },
  (table) => [primaryKey({ columns: [table.importId, table.position] }), index("placements_key").on(table.key)],
);

/** Content and nodes that a running import has staged or counts on. They are in use, though no request points at them yet. */
export const importHolds = pgTable(
  "import_holds",
  {
    id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    importId: ownerId("import_id", imports.id),
    hashes: text("hashes").array().notNull(),
  },
  (table) => [index("import_holds_import").on(table.importId)],
);
