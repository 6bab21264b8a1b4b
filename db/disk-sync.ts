import { closeSync, fstatSync, fsyncSync, openSync } from "node:fs";
import type { PGlite, postgresMod } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";

/**
 * PGlite starts Postgres with `-F`, and Emscripten's file system answers every fsync with success and does nothing. After a
 * power cut the folder then lacked commits, or did not open at all. Here Postgres's fsync reaches the disk, so that it syncs
 * as it does anywhere: its write-ahead log before it acknowledges a commit, and tables and folders at a checkpoint.
 */

/** What Windows and some network file systems answer for a folder, which they cannot sync. Postgres ignores them too. */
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

/** The parts of Emscripten's NODEFS that PGlite's types leave out. `fsync` returns 0 or an error's number. */
interface HostFileSystem {
  stream_ops: { fsync?(stream: { nfd: number; node: FileNode }): number };
  realPath(node: FileNode): string;
  convertNodeCode(error: unknown): number | undefined;
}

/** Emscripten's number for EIO. An error that it has no number for must not read as success. */
const IO_ERROR = 29;

function addFsync(module: postgresMod.PostgresMod): void {
  const host = (module as unknown as { NODEFS: HostFileSystem }).NODEFS;
  const listed = new WeakSet<FileNode>();
  host.stream_ops.fsync = ({ nfd, node }): number => {
    try {
      syncDescriptor(nfd);
      // Postgres trusts a new table's fsync to save its name in the folder too, which not every file system does.
      if (!listed.has(node)) syncPath(host.realPath(node.parent), true);
      listed.add(node);
      return 0;
    } catch (error) {
      return host.convertNodeCode(error) || IO_ERROR;
    }
  };
}

/** Adds fsync before Postgres starts, so recovery syncs too. Postgres stops on a failed fsync, and acknowledges nothing. */
export class SyncedFolder extends NodeFS {
  override init(db: PGlite, options: Partial<postgresMod.PostgresMod>): ReturnType<NodeFS["init"]> {
    return super.init(db, { ...options, preRun: [...(options.preRun ?? []), addFsync] });
  }
}
