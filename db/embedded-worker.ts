import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { PGLiteSocketServer } from "@electric-sql/pglite-socket";
import { isFullDiskMessage } from "./disk-space";
import { SyncedFolder } from "./disk-sync";
import type { ThreadReport } from "./embedded-thread";
import { makePrivate, requireOwnFolder, syncFolder, syncParents } from "./postgres-folder";

/** The worker thread that runs PGlite and serves it on a socket. PGlite blocks its thread during a query, so it needs its own. */

const { folder, socketPath } = workerData as { folder: string; socketPath: string };

const SETTINGS = [
  // `fsync=on` overrides PGlite's -F flag. The default sync method, fdatasync, does nothing under Emscripten.
  "fsync=on",
  "wal_sync_method=fsync",
  // A checkpoint then deletes old write-ahead log files, and the test for free space before an upload sees the room.
  "wal_recycle=off",
  // Emscripten's fallocate only sets a file's length. A full disk would then show later, as a crash and not as a failed
  // statement.
  "file_extend_method=write_zeros",
  // With replication origins, each checkpoint writes a new file, and Postgres stops if there is no room for that file.
  "max_active_replication_origins=0",
];

/** The exit status by which PGlite hands an ordinary SQL error back to Postgres's main loop. */
const SQL_ERROR = 100;
/** Emscripten's numbers for ENOSPC and EDQUOT. The errors of its file system have a number and no message. */
const NO_ROOM = [51, 19];

const report = (message: ThreadReport): void => parentPort?.postMessage(message);

/** Postgres's latest FATAL or PANIC message. Its other log lines are discarded, because they can quote prompts. */
let fatalMessage: string | undefined;

function onStderr(line: string): boolean {
  fatalMessage = /^[\d-]+ [\d:.]+ \S+ \[\d+\] (?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? fatalMessage;
  return false;
}

/**
 * Reports a crash and blocks this thread for good, since nothing may run on Postgres's damaged memory. The thread does not exit,
 * so the socket stays open until the main thread has closed its client's connection with the reason.
 */
function fail(error: unknown): never {
  const { message, errno } = Object(error) as NodeJS.ErrnoException;
  const reason = fatalMessage ?? message ?? `System error ${errno}`;
  report({ kind: "failed", reason, full: isFullDiskMessage(reason) || NO_ROOM.includes(errno ?? 0) });
  for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

/** Wraps a call into Postgres, so that anything but an ordinary SQL error is treated as a crash. */
function catchCrashes<Args extends unknown[], Result>(call: (...args: Args) => Result): (...args: Args) => Result {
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
  // PGlite swallows a crash in `_PostgresMainLoopOnce` and calls it again for ever. After a crash in `execProtocolRawSync`,
  // pglite-socket stops answering.
  db.Module._PostgresMainLoopOnce = catchCrashes(db.Module._PostgresMainLoopOnce);
  db.execProtocolRawSync = catchCrashes(db.execProtocolRawSync.bind(db));
  return db;
}

/**
 * Creates the database under another name and renames it when it is whole. A kill halfway would leave a folder that never opens.
 */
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
  // Sync after the start, because PGlite creates a database in a folder that existed but was empty.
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
