import { statfsSync } from "node:fs";

const MB = 1024 * 1024;

/**
 * The disk space that uploads must leave free, so that people can still read and delete sessions: 2% of the disk, within these
 * bounds. Postgres stops when it cannot add a 16 MB file to its write-ahead log, and a deletion writes about as much to that log
 * as it deletes.
 */
const RESERVE = { least: 20 * MB, share: 0.02, most: 256 * MB };

/** The size of the disk that holds this folder, in bytes. Null if the file system does not report it. */
export function measureDiskSpace(folder: string): { free: number; total: number } | null {
  try {
    const { bavail, blocks, bsize } = statfsSync(folder);
    return blocks > 0 ? { free: bavail * bsize, total: blocks * bsize } : null;
  } catch {
    return null;
  }
}

export function isNearlyFull(folder: string): boolean {
  const space = measureDiskSpace(folder);
  return space !== null && space.free < Math.min(RESERVE.most, Math.max(RESERVE.least, RESERVE.share * space.total));
}

/** Goes by the text, because Postgres's log and Emscripten's errors pass on the system's message without its code. */
export function isFullDiskMessage(message: string): boolean {
  return /no space left on device|quota exceeded/i.test(message);
}

export function createDiskFullError(folder: string): NodeJS.ErrnoException {
  return Object.assign(new Error(`The disk that holds ${folder} is full. Free some space and start again.`), { code: "ENOSPC" });
}
