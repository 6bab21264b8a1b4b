import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { tellsOfFullDisk } from "./disk-space";
import { SyncedFolder } from "./disk-sync";
import type { ThreadReport } from "./embedded-thread";
import { makePrivate, requireOwnFolder, syncFolder, syncParents } from "./postgres-folder";

/** PGlite blocks the thread that it runs on, so it has one to itself. */

const { folder, socketPath } = workerData as { folder: string; socketPath: string };

const SETTINGS = [
  // `fsync=on` overrides PGlite's -F. The default sync method, fdatasync, does nothing under Emscripten.
  "fsync=on",
  "wal_sync_method=fsync",
  // A checkpoint gives the write-ahead log's room back to the disk, where the check before an upload sees it.
  "wal_recycle=off",
  // Emscripten's fallocate only sets a file's length, so a full disk would show later, when no statement can be refused.
  "file_extend_method=write_zeros",
  // With origins, each checkpoint writes a new file, and Postgres stops if there is no room for it.
  "max_active_replication_origins=0",
];

/** The exit status by which PGlite hands an ordinary SQL error back to Postgres's main loop. */
const SQL_ERROR = 100;
/** Emscripten's numbers for ENOSPC and EDQUOT. Its file system's errors have no message. */
const NO_ROOM = [51, 19];

const report = (message: ThreadReport): void => parentPort?.postMessage(message);

/** Postgres's last words. Its other lines can quote a statement's values. */
let fatal: string | undefined;

function onStderr(line: string): boolean {
  fatal = /^[\d-]+ [\d:.]+ \S+ \[\d+\] (?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? fatal;
  return false;
}

/** Nothing may run on what is left of Postgres's memory. The socket stays open until the main thread has told its client why. */
function fail(error: unknown): never {
  const { message, errno } = Object(error) as NodeJS.ErrnoException;
  const reason = fatal ?? message ?? `System error ${errno}`;
  report({ kind: "failed", reason, full: tellsOfFullDisk(reason) || NO_ROOM.includes(errno ?? 0) });
  for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

function watched<Args extends unknown[], Result>(call: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => {
    try {
      return call(...args);
    } catch (error) {
      if (Object(error).status === SQL_ERROR) throw error;
      fail(error);
    }
  };
}

async function open(dataDir: string): Promise<PGlite> {
  const startParams = [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])];
  const db = await PGlite.create({ fs: new SyncedFolder(dataDir), startParams, onStderr });
  // PGlite swallows a crash in the first and calls it again, for ever. After one in the second, pglite-socket answers no more.
  db.Module._PostgresMainLoopOnce = watched(db.Module._PostgresMainLoopOnce);
  db.execProtocolRawSync = watched(db.execProtocolRawSync.bind(db));
  return db;
}

/** A kill or power cut during initialisation leaves a folder that never opens, so the folder gets its name only when it is whole. */
async function initialise(): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  try {
    mkdirSync(draft, { mode: 0o700 });
    await (await PGlite.create(draft, { onStderr })).close();
    syncFolder(draft);
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

async function serve(): Promise<void> {
  if (!existsSync(folder)) await initialise();
  requireOwnFolder(folder);
  makePrivate(folder);
  const db = await open(folder);
  // After the start, since PGlite fills a folder that was there but empty.
  syncFolder(folder);
  syncParents(folder);
  const server = new PGLiteSocketServer({ db, path: socketPath, maxConnections: 1 });
  await server.start();
  parentPort?.once("message", async () => {
    await server.stop();
    await db.close();
    report({ kind: "closed" });
  });
  report({ kind: "ready" });
}

await serve().catch(fail);
