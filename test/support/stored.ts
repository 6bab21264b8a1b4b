import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { runSql, type TestDatabase, withDatabase } from "./database";
import type { TestServer } from "./server";

/** An embedded database must have no server running on it. */
export async function query(store: TestDatabase, statement: string) {
  return [
    ...(await (store.url ? runSql(store.url, statement) : withDatabase(store, () => database().execute(sql.raw(statement))))),
  ];
}

const LOG_TABLES = [
  "sessions",
  "requests",
  "contents",
  "message_nodes",
  "link_keys",
  "imports",
  "placements",
  "shares",
  "rollups",
];

export const NO_ROWS = Object.fromEntries(LOG_TABLES.map((table) => [table, 0]));

export async function rowCounts(store: TestDatabase) {
  const [counts] = await query(store, `select ${LOG_TABLES.map((table) => `(select count(*)::int from ${table}) as ${table}`)}`);
  return counts;
}

/** An upload that the test feeds, ends or breaks off when it likes. */
export function slowUpload(server: TestServer, progressId = "slow") {
  const sending = request(`${server.url}/api/imports?name=slow.jsonl&progress=${progressId}`, { method: "POST" });
  const reply = once(sending, "response").then(
    async ([response]) => ({ status: response.statusCode, body: JSON.parse(await text(response)) }),
    () => null,
  );
  sending.on("error", () => {});
  const bytesRead = async () => (await server.request(`/api/imports/progress/${progressId}`)).body.bytes;
  return { sending, reply, bytesRead };
}
