import type { BigIntStats } from "node:fs";
import { access, constants, readdir, stat } from "node:fs/promises";
import { basename, dirname, join, parse } from "node:path";
import { walkFolder } from "@/lib/import/file-inputs";
import { isBesideTranscripts } from "@/lib/import/files/file-names";
import { warnOnce } from "../shared/terminal";

export interface ListedFile {
  path: string;
  /** The log that the file belongs to: `agent.jsonl` for the rotated file `agent.jsonl.1`, and otherwise the same as `path`. */
  logPath: string;
  /** Whether the file itself is on the command line. False for a file in a folder, and for a rotated file. */
  isNamedByUser: boolean;
  stats: BigIntStats;
}

const LOG_NAME = /\.(?:jsonl?|ndjson|log|pb|binpb)$/i;
/** What rotation adds to a name, such as `.1`, `-20261005` or `.old`. */
const ROTATION_SUFFIX = /^[._-](?:\d[\dTZ:._-]*|old|bak)$/;
const LOG_NAME_WITH_SUFFIX = /^(.*\.(?:jsonl?|ndjson|log|pb|binpb))([._-][^\\/]+)$/i;

/** Returns the device and inode, which survive a rename. On a file system without inodes, the path has to do. */
export function getFileId({ stats, path }: Pick<ListedFile, "stats" | "path">): string {
  return stats.ino ? `${stats.dev}:${stats.ino}` : path;
}

/** Returns a string that changes when the file is written to or replaced. */
export function getFileVersion({ ino, size, mtimeNs }: BigIntStats): string {
  return [ino, size, mtimeNs].join();
}

const isRotated = ({ path, logPath }: ListedFile): boolean => path !== logPath;

/** Returns `agent.jsonl` for both `agent.jsonl` and `agent.jsonl.1`, and null for a file that is not a log. */
function findLogPath(path: string): string | null {
  if (LOG_NAME.test(path)) return path;
  const [, logPath, suffix = ""] = LOG_NAME_WITH_SUFFIX.exec(path) ?? [];
  return logPath && ROTATION_SUFFIX.test(suffix) ? logPath : null;
}

/** Returns a list of one file, or an empty list if the path is not a regular file. */
async function listFile(path: string, logPath: string, isNamedByUser = false): Promise<ListedFile[]> {
  const stats = await stat(path, { bigint: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") warnOnce(`Cannot read ${path} (${error.code}).`);
  });
  return stats?.isFile() ? [{ path, logPath, isNamedByUser, stats }] : [];
}

/**
 * A file or folder on the command line of `upload --follow`. Lists the logs there, and the files that have been rotated from them
 * since the command started.
 */
export class FollowedPath {
  /** The versions of the rotated files in the first listing. Those files are skipped unless they change. */
  private rotatedBeforeStart: Set<string> | null = null;
  /** The ids of the named file and of its lookalikes in the previous listing. `fileId` is "" if the file was missing. */
  private previous: { fileId: string; lookalikeIds: Set<string> } | null = null;
  /** The lookalikes that turned out to be rotated files. */
  private rotatedLookalikeIds = new Set<string>();

  private constructor(private readonly path: string) {}

  /** The path need not exist yet. */
  static async create(path: string): Promise<FollowedPath> {
    const stats = await access(path, constants.R_OK)
      .then(() => stat(path))
      .catch(({ code }: NodeJS.ErrnoException) => {
        if (code !== "ENOENT") throw new Error(`Cannot read ${path} (${code}).`);
        warnOnce(`Waiting for ${path} to appear.`);
      });
    if (stats && !stats.isFile() && !stats.isDirectory())
      throw new Error(`--follow cannot read ${path}, which is neither a file nor a folder. Upload it without --follow.`);
    return new FollowedPath(path);
  }

  /** Returns the files in the order in which to read them: rotated files from oldest to newest, and then the live logs. */
  async list(): Promise<ListedFile[]> {
    const stats = await stat(this.path).catch(() => null);
    const files = await (stats?.isDirectory() ? this.listFolder() : this.listFileAndRotations());
    const rotated = files.filter(isRotated);
    this.rotatedBeforeStart ??= new Set(rotated.map((file) => getFileVersion(file.stats)));
    const { rotatedBeforeStart } = this;
    const newlyRotated = rotated.filter((file) => !rotatedBeforeStart.has(getFileVersion(file.stats)));
    newlyRotated.sort((a, b) => Number(a.stats.mtimeNs - b.stats.mtimeNs));
    return [...newlyRotated, ...files.filter((file) => !isRotated(file))];
  }

  private async listFolder(): Promise<ListedFile[]> {
    const files: ListedFile[] = [];
    try {
      for await (const { path } of walkFolder(this.path)) {
        const logPath = findLogPath(path);
        if (logPath && !isBesideTranscripts(logPath)) files.push(...(await listFile(path, logPath)));
      }
    } catch (error) {
      // A subfolder can be removed during the listing. The next poll lists everything again.
      warnOnce((error as Error).message);
    }
    return files;
  }

  private async listFileAndRotations(): Promise<ListedFile[]> {
    const namedFile = await listFile(this.path, this.path, true);
    const folder = dirname(this.path);
    const names = await readdir(folder).catch((): string[] => []);
    /** Lists the files whose name is `start`, a rotation suffix, and `end`. */
    const listSiblings = async (start: string, end: string): Promise<ListedFile[]> => {
      const isMatch = (name: string): boolean =>
        name.startsWith(start) && name.endsWith(end) && ROTATION_SUFFIX.test(name.slice(start.length, name.length - end.length));
      const listings = await Promise.all(names.filter(isMatch).map((name) => listFile(join(folder, name), this.path)));
      return listings.flat();
    };
    const { name: stem, ext } = parse(this.path);
    const lookalikes = ext ? await listSiblings(stem, ext) : [];
    const suffixed = await listSiblings(basename(this.path), "");
    const fileId = namedFile[0] ? getFileId(namedFile[0]) : "";
    return [...suffixed, ...this.pickRotatedLookalikes(lookalikes, fileId), ...namedFile];
  }

  /**
   * A lookalike has the suffix before its extension, as `agent-2.jsonl` has. It may be another program's log, so it counts as a
   * rotated file only if it appeared just when `agent.jsonl` was replaced.
   */
  private pickRotatedLookalikes(lookalikes: ListedFile[], fileId: string): ListedFile[] {
    const { previous } = this;
    const wasReplaced = previous !== null && previous.fileId !== "" && previous.fileId !== fileId;
    const rotated = lookalikes.filter((file) => {
      const id = getFileId(file);
      return this.rotatedLookalikeIds.has(id) || (wasReplaced && !previous.lookalikeIds.has(id));
    });
    this.previous = { fileId, lookalikeIds: new Set(lookalikes.map(getFileId)) };
    this.rotatedLookalikeIds = new Set(rotated.map(getFileId));
    return rotated;
  }
}
