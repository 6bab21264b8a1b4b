import type { BigIntStats } from "node:fs";
import { access, constants, readdir, stat } from "node:fs/promises";
import { basename, dirname, join, parse } from "node:path";
import { filesIn } from "@/lib/import/file-inputs";
import { isBesideTranscripts } from "@/lib/import/files/file-names";
import { warnOnce } from "../shared/terminal";

/** A file as a listing shows it. */
export interface Listed {
  path: string;
  /** The path under which its log is written. A rotated file's is not its own. */
  logPath: string;
  /** The user named it, as against its folder or its log. */
  named: boolean;
  stats: BigIntStats;
}

const LOG_NAME = /\.(?:jsonl?|ndjson|log)$/i;
/** What rotation adds to a name: a number, a date or a word for an old copy. */
const MARK = /^[._-](?:\d[\dTZ:._-]*|old|bak)$/;
const ROTATED_LOG = /^(.*\.(?:jsonl?|ndjson|log))([._-][^\\/]+)$/i;

/** The same after a rename. Some file systems number no files, and there the path has to do. */
export const idOf = ({ stats, path }: Pick<Listed, "stats" | "path">): string => (stats.ino ? `${stats.dev}:${stats.ino}` : path);
export const versionOf = ({ ino, size, mtimeNs }: BigIntStats): string => [ino, size, mtimeNs].join();

async function listed(path: string, logPath: string, named = false): Promise<Listed[]> {
  const stats = await stat(path, { bigint: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") warnOnce(`Cannot read ${path} (${error.code}).`);
  });
  return stats?.isFile() ? [{ path, logPath, named, stats }] : [];
}

/** A path that is followed. It finds the logs there, and the files that rotation has made of them since the start. */
export class FollowedPath {
  /** The versions of the rotated files that were there at the start. */
  private older: Set<string> | null = null;
  /** Of a named file and of those with names like it, at the last listing. */
  private last: { id: string; lookalikes: Set<string> } | null = null;
  /** The lookalikes that turned out to be rotated files. */
  private adopted = new Set<string>();

  private constructor(private readonly path: string) {}

  /** The path need not exist yet. */
  static async at(path: string): Promise<FollowedPath> {
    const stats = await access(path, constants.R_OK)
      .then(() => stat(path))
      .catch(({ code }: NodeJS.ErrnoException) => {
        if (code !== "ENOENT") throw new Error(`Cannot read ${path} (${code}).`);
        warnOnce(`Waiting for ${path} to appear.`);
      });
    if (stats && !stats.isFile() && !stats.isDirectory())
      throw new Error(`--follow takes files and folders, and ${path} is neither. Upload that without it.`);
    return new FollowedPath(path);
  }

  /** Rotated files come first, and the oldest first among them. */
  async list(): Promise<Listed[]> {
    const isFolder = (await stat(this.path).catch(() => null))?.isDirectory();
    const found = await (isFolder ? this.inFolder() : this.withSiblings());
    const rotated = found.filter(({ path, logPath }) => path !== logPath);
    const older = this.older ?? new Set(rotated.map(({ stats }) => versionOf(stats)));
    this.older = older;
    const fresh = rotated.filter(({ stats }) => !older.has(versionOf(stats)));
    return [
      ...fresh.sort((a, b) => Number(a.stats.mtimeNs - b.stats.mtimeNs)),
      ...found.filter(({ path, logPath }) => path === logPath),
    ];
  }

  private async inFolder(): Promise<Listed[]> {
    const found: Listed[] = [];
    try {
      for await (const { path } of filesIn(this.path)) {
        const [, original, mark = ""] = ROTATED_LOG.exec(path) ?? [];
        const logPath = LOG_NAME.test(path) ? path : MARK.test(mark) && original;
        if (logPath && !isBesideTranscripts(logPath)) found.push(...(await listed(path, logPath)));
      }
    } catch (error) {
      // A folder within it can go while it is listed. The next round lists it all again.
      warnOnce((error as Error).message);
    }
    return found;
  }

  private async withSiblings(): Promise<Listed[]> {
    const own = await listed(this.path, this.path, true);
    const folder = dirname(this.path);
    const names = await readdir(folder).catch((): string[] => []);
    const marked = async (start: string, end: string): Promise<Listed[]> => {
      const fitting = names.filter(
        (name) => name.startsWith(start) && name.endsWith(end) && MARK.test(name.slice(start.length, name.length - end.length)),
      );
      return (await Promise.all(fitting.map((name) => listed(join(folder, name), this.path)))).flat();
    };
    const { name: stem, ext } = parse(this.path);
    const lookalikes = ext ? await marked(stem, ext) : [];
    return [...(await marked(basename(this.path), "")), ...this.rotatedAmong(lookalikes, own.map(idOf).join()), ...own];
  }

  /** `agent-2.jsonl` may be another program's log, so it counts only if it came just as `agent.jsonl` was replaced. */
  private rotatedAmong(lookalikes: Listed[], id: string): Listed[] {
    const { last, adopted } = this;
    const wasReplaced = last !== null && last.id !== "" && last.id !== id;
    const rotated = lookalikes.filter((file) => adopted.has(idOf(file)) || (wasReplaced && !last.lookalikes.has(idOf(file))));
    this.last = { id, lookalikes: new Set(lookalikes.map(idOf)) };
    this.adopted = new Set(rotated.map(idOf));
    return rotated;
  }
}
