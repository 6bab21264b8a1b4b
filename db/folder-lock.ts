import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diskFull, tellsOfFullDisk } from "./disk-space";

function createFolder(dataDir: string): void {
  if (!mkdirSync(dataDir, { recursive: true, mode: 0o700 })) return;
  try {
    // The folder will hold prompts, and may lie inside somebody's repository.
    writeFileSync(join(dataDir, ".gitignore"), "*\n");
  } catch (error) {
    // The next start would take the folder as it is, without that file.
    rmSync(dataDir, { recursive: true });
    throw error;
  }
}

/**
 * Two processes on one folder silently lose rows. Gives the descriptor that holds the lock. The system releases it when
 * that is closed or its process dies.
 */
export async function lockFolder(dataDir: string): Promise<number> {
  // A native module, which a server on DATABASE_URL can do without.
  const { tryLock } = await import("fs-native-extensions");
  let lock: number;
  try {
    createFolder(dataDir);
    // Windows locks only a handle that may read or write data, and "a" gives it one that may only append.
    lock = openSync(join(dataDir, "lock"), "a+", 0o600);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (tellsOfFullDisk(message)) throw diskFull(dataDir);
    throw new Error(`Cannot write to the data folder ${dataDir} (${code}). Choose one with --data.`);
  }
  if (tryLock(lock)) return lock;
  closeSync(lock);
  throw new Error(`The data folder ${dataDir} is in use by another Prefixscope. Stop that one, or choose a folder with --data.`);
}
