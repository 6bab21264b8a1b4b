import { closeSync, fstatSync, fsyncSync, openSync } from "node:fs";
import type { PGlite, postgresMod } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

/**
 * Gives the embedded database a working fsync.
 *
 * Problem: PGlite runs Postgres on Emscripten's file system, which answers every fsync with success and does nothing. Writes
 * then stay in the operating system's cache for up to some minutes.
 *
 * Example: an upload is acknowledged, and the power fails a second later. Without this file, the data folder would lack that
 * commit, or would not open at all.
 *
 * Invariant: when Postgres's fsync returns success, the file and its name in its folder are on the disk. Postgres does the rest
 * as it does anywhere: it syncs its write-ahead log before it acknowledges a commit, and its tables at a checkpoint.
 * `embedded-worker.ts` has the settings that make it call fsync.
 */

/** The errors that Windows and some network file systems give for a folder, which they cannot sync. Postgres ignores them too. */
const NO_FOLDER_SYNC = ["EPERM", "EINVAL", "EBADF", "EISDIR"];

function syncDescriptor(descriptor: number): void {
  try {
    fsyncSync(descriptor);
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (!NO_FOLDER_SYNC.includes(code) || !fstatSync(descriptor).isDirectory()) throw error;
  }
}

export function syncPath(path: string, isFolder: boolean): void {
  // Windows syncs only a file that is open for writing.
  const descriptor = openSync(path, isFolder || process.platform !== "win32" ? "r" : "r+");
  try {
    syncDescriptor(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

interface FileNode {
  parent: FileNode;
}

/**
 * The parts of Emscripten's NODEFS that PGlite's types leave out. `fsync` returns 0, or an error number. `nfd` is Node's
 * descriptor.
 */
interface HostFileSystem {
  stream_ops: { fsync?(stream: { nfd: number; node: FileNode }): number };
  realPath(node: FileNode): string;
  convertNodeCode(error: unknown): number | undefined;
}

/**
 * Emscripten's number for EIO. It stands in for any error that Emscripten has no number for, which must not look like success.
 */
const IO_ERROR = 29;

function addFsync(module: postgresMod.PostgresMod): void {
  const host = (module as unknown as { NODEFS: HostFileSystem }).NODEFS;
  const hasSyncedEntry = new WeakSet<FileNode>();
  host.stream_ops.fsync = ({ nfd, node }): number => {
    try {
      syncDescriptor(nfd);
      // Postgres assumes that syncing a new file also saves its entry in the folder. Not every file system does that.
      if (!hasSyncedEntry.has(node)) syncPath(host.realPath(node.parent), true);
      hasSyncedEntry.add(node);
      return 0;
    } catch (error) {
      return host.convertNodeCode(error) || IO_ERROR;
    }
  };
}

/**
 * PGlite's file system with fsync added before Postgres starts, so that crash recovery syncs too. Postgres stops if an fsync
 * fails.
 */
export class SyncedFolder extends NodeFS {
  override init(db: PGlite, options: Partial<postgresMod.PostgresMod>): ReturnType<NodeFS["init"]> {
    return super.init(db, { ...options, preRun: [...(options.preRun ?? []), addFsync] });
  }
}
