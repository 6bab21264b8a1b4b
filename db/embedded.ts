import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Worker } from "node:worker_threads";
import { packageFile } from "./package-file";

export interface EmbeddedPostgres {
  socketPath: string;
  stop(): Promise<void>;
}

/** Two processes on one folder silently lose rows. The system releases this lock when its process dies. */
async function lockFolder(dataDir: string): Promise<number> {
  // A native module, which a server on DATABASE_URL can do without.
  const { tryLock } = await import("fs-native-extensions");
  let lock: number;
  try {
    const created = mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // The folder will hold prompts, and may lie inside somebody's repository.
    if (created) writeFileSync(join(dataDir, ".gitignore"), "*\n");
    lock = openSync(join(dataDir, "lock"), "a");
  } catch (error) {
    throw new Error(
      `Cannot write to the data folder ${dataDir} (${(error as NodeJS.ErrnoException).code}). Choose one with --data.`,
    );
  }
  if (tryLock(lock)) return lock;
  closeSync(lock);
  throw new Error(`The data folder ${dataDir} is in use by another Prefixscope. Stop that one, or choose a folder with --data.`);
}

/** PGlite has no authentication, so it listens where only this user can connect, never on a TCP port. */
export async function startEmbedded(dataDir: string): Promise<EmbeddedPostgres> {
  const lock = await lockFolder(dataDir);
  const socketDir = mkdtempSync(join(tmpdir(), "prefixscope-"));
  const socketPath = process.platform === "win32" ? `\\\\.\\pipe\\${basename(socketDir)}` : join(socketDir, "postgres");
  const worker = new Worker(packageFile("dist/embedded-worker.js"), {
    workerData: { folder: join(dataDir, "postgres"), socketPath },
  });
  const release = async (): Promise<void> => {
    await worker.terminate();
    rmSync(socketDir, { recursive: true, force: true });
    closeSync(lock);
  };

  try {
    await once(worker, "message");
  } catch (error) {
    await release();
    throw new Error(`The embedded database in ${dataDir} does not open: ${(error as Error).message}`);
  }
  return {
    socketPath,
    async stop(): Promise<void> {
      worker.postMessage("stop");
      await once(worker, "message");
      await release();
    },
  };
}
