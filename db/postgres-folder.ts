import { chmodSync, lstatSync, readdirSync, realpathSync, type Stats, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { syncPath } from "./disk-sync";

/**
 * Looks after the folder `postgres` inside the data folder. Only that folder is wholly ours: `--data` may name a folder that
 * holds the user's other files, so the data folder's own mode and contents are left alone.
 */

/** The permission bits of the group and of other users. */
const OTHERS = 0o077;
/** An operating system writes changes to disk within minutes, so older files need no sync. Syncing all takes seconds on a Mac. */
const WRITTEN_BACK_MS = 60 * 60_000;

/** Skips `lost+found`, which belongs to root where the folder is a mounted disk. */
const listNames = (folder: string): string[] => readdirSync(folder).filter((name) => name !== "lost+found");

/** Yields each folder after its contents. Symbolic links are not followed, as they can lead out of our folder. */
function* walk(path: string): Generator<[string, Stats]> {
  const stats = lstatSync(path);
  if (stats.isDirectory()) for (const name of listNames(path)) yield* walk(join(path, name));
  if (stats.isDirectory() || stats.isFile()) yield [path, stats];
}

const mayBeUnwritten = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs < WRITTEN_BACK_MS;

/**
 * Refuses a `postgres` folder with somebody's other files. PGlite would add a database to it, and `makePrivate` would change
 * their modes.
 */
export function requireOwnFolder(folder: string): void {
  const names = listNames(folder).filter((name) => name !== ".gitignore");
  if (names.length === 0 || names.includes("PG_VERSION")) return;
  throw new Error("Its folder `postgres` holds files that are no database. Choose another folder with --data.");
}

/** Hides the prompts from other users and from Git. In a private folder, Postgres makes its new files private too. */
export function makePrivate(folder: string): void {
  if (!statSync(join(folder, ".gitignore"), { throwIfNoEntry: false })?.size) writeFileSync(join(folder, ".gitignore"), "*\n");
  if (process.platform === "win32") return;
  for (const [path, { mode }] of walk(realpathSync(folder))) {
    try {
      if (mode & OTHERS) chmodSync(path, mode & 0o700);
    } catch {
      // Only the folder's own mode matters, which is tested below: nobody reaches a file in a closed folder.
    }
  }
  if (!(statSync(folder).mode & OTHERS)) return;
  console.error(`Other users can read ${folder}, and its mode cannot be changed. Move it to a disk and a folder that you own.`);
}

/** Syncs recent files that Postgres will not sync itself, such as those of a new database or of a restored backup. */
export function syncFolder(folder: string): void {
  for (const [path, stats] of walk(realpathSync(folder))) if (mayBeUnwritten(stats)) syncPath(path, stats.isDirectory());
}

/** Syncs the folders above. They may be new too, and a folder is lost if its entry in its parent is. */
export function syncParents(folder: string): void {
  for (let path = folder; path !== dirname(path); path = dirname(path)) {
    try {
      if (mayBeUnwritten(statSync(dirname(path)))) syncPath(dirname(path), true);
    } catch (error) {
      // We cannot have created anything in a folder that we may not read or write.
      if (!["EACCES", "EPERM", "EROFS"].includes(Object(error).code)) throw error;
    }
  }
}
