import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createDiskFullError, isFullDiskMessage } from "./disk-space";

function createFolder(dataDir: string): void {
  if (!mkdirSync(dataDir, { recursive: true, mode: 0o700 })) return;
  try {
    // The folder will hold prompts, and may lie inside somebody's repository.
    writeFileSync(join(dataDir, ".gitignore"), "*\n");
  } catch (error) {
    // Otherwise the next start would find the folder there, and would never write that file.
    rmSync(dataDir, { recursive: true });
    throw error;
  }
}

/**
 * Locks the data folder, because two processes on one folder silently lose rows. Returns the file descriptor that holds the
 * lock. The system releases the lock when that descriptor is closed or the process dies.
 */
export async function lockFolder(dataDir: string): Promise<number> {
  // Loaded on demand: it is a native module, which a server on DATABASE_URL does not need.
  const { tryLock } = await import("fs-native-extensions");
  let lock: number;
  try {
    createFolder(dataDir);
    // Windows locks only a handle that may read or write data. The mode "a" would give a handle that may only append.
    lock = openSync(join(dataDir, "lock"), "a+", 0o600);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (isFullDiskMessage(message)) throw createDiskFullError(dataDir);
    throw new Error(`Cannot write to the data folder ${dataDir} (${code}). Choose one with --data.`);
  }
  if (tryLock(lock)) return lock;
  closeSync(lock);
  throw new Error(`The data folder ${dataDir} is in use by another Prefixscope. Stop that one, or choose a folder with --data.`);
}
