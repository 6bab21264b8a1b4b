import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { runSql, type TestDatabase, withDatabase } from "./database";
import type { TestServer } from "./server";

/** Runs a statement on a test's database. If that is embedded, no server may be running on it. */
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
  "session_starts",
];

export const NO_ROWS = Object.fromEntries(LOG_TABLES.map((table) => [table, 0]));

export async function rowCounts(store: TestDatabase) {
  const [counts] = await query(store, `select ${LOG_TABLES.map((table) => `(select count(*)::int from ${table}) as ${table}`)}`);
  return counts;
}

/** A staged upload whose body the test writes, ends or destroys through `sending`. `reply` is null if the connection broke. */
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

export type UploadPath = (typeof UPLOAD_PATHS)[number];

/** The two ways in which the server stores an upload. Live calls are small, and whatever a browser sends is staged. */
export const UPLOAD_PATHS = ["small", "staged"] as const;

/** Start a server with these settings to use `pinUploadPath` on it. */
export const TWO_STAGED_UPLOADS = { PREFIXSCOPE_MAX_UPLOADS: "2" };

/** Uploads as a browser does, with a progress id. It fails unless the upload was staged: no other has a row with that id. */
export async function uploadStaged(server: TestServer, log: string, name = "log.jsonl") {
  const progress = randomUUID();
  const reply = await server.request(`/api/imports?${new URLSearchParams({ name, progress })}`, { method: "POST", body: log });
  assert.equal(reply.status, 201, reply.text);
  const { stored } = (await server.request(`/api/imports/progress/${progress}`)).body;
  // A concurrent deletion of the session can have taken the import's row with it.
  assert(stored || (await server.request(`/api/imports/${reply.body.id}`)).status === 404, "The upload was not staged.");
  return reply;
}

async function waitUntil(isDone: () => Promise<boolean>) {
  for (const deadline = Date.now() + 30_000; !(await isDone()); await sleep(50)) assert(Date.now() < deadline, "Timed out.");
}

/** Stalls two staged uploads, so that a server with `TWO_STAGED_UPLOADS` stages no other. Returns a function that ends them. */
async function blockStaging(server: TestServer) {
  const stalled = [slowUpload(server, randomUUID()), slowUpload(server, randomUUID())];
  for (const { sending } of stalled) sending.write('{"stalled":');
  for (const { bytesRead } of stalled) await waitUntil(async () => (await bytesRead()) > 0);
  assert.equal((await server.upload(gzipSync("{}"))).status, 503);
  return async () => {
    for (const { sending } of stalled) sending.destroy();
    for (const { bytesRead } of stalled) await waitUntil(async () => (await bytesRead()) === 0);
  };
}

/**
 * Returns an `upload` that takes `path`, and fails if the server takes the other. Call `release` when done. The server must have
 * been started with `TWO_STAGED_UPLOADS`.
 */
export async function pinUploadPath(server: TestServer, path: UploadPath) {
  if (path === "staged")
    return { upload: (log: string, name?: string) => uploadStaged(server, log, name), release: async () => {} };
  const release = await blockStaging(server);
  async function upload(log: string, name?: string) {
    const reply = await server.upload(log, name);
    assert.equal(reply.status, 201, reply.text);
    return reply;
  }
  return { upload, release };
}

export type PinnedPath = Awaited<ReturnType<typeof pinUploadPath>>;
