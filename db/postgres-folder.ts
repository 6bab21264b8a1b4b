import { chmodSync, lstatSync, readdirSync, realpathSync, type Stats, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { syncPath } from "./disk-sync";

/**
 * The folder `postgres` inside the data folder. Only this one is wholly ours: `--data` may name a folder that holds the user's
 * other files, so that folder's mode and contents stay as they are.
 */

const OTHERS = 0o077;
/** Systems write a change back within minutes, so an older file is on the disk. Syncing all would cost seconds on a Mac. */
const WRITTEN_BACK_MS = 60 * 60_000;

/** Where the folder is a mounted disk, its `lost+found` is root's. */
const namesIn = (folder: string): string[] => readdirSync(folder).filter((name) => name !== "lost+found");

/** Each folder comes after what it holds. A link is not followed, as it leads out of our folder. */
function* walk(path: string): Generator<[string, Stats]> {
  const stats = lstatSync(path);
  if (stats.isDirectory()) for (const name of namesIn(path)) yield* walk(join(path, name));
  if (stats.isDirectory() || stats.isFile()) yield [path, stats];
}

const mayBeUnwritten = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs < WRITTEN_BACK_MS;

/** PGlite would make a database among the files of any folder by that name, and `makePrivate` would take them for ours. */
export function requireOwnFolder(folder: string): void {
  const names = namesIn(folder).filter((name) => name !== ".gitignore");
  if (names.length === 0 || names.includes("PG_VERSION")) return;
  throw new Error("Its folder `postgres` holds files that are no database. Choose another folder with --data.");
}

/** Keeps the prompts from other users and from Git. In a private folder, Postgres makes its new tables and logs private too. */
export function makePrivate(folder: string): void {
  if (!statSync(join(folder, ".gitignore"), { throwIfNoEntry: false })?.size) writeFileSync(join(folder, ".gitignore"), "*\n");
  if (process.platform === "win32") return;
  for (const [path, { mode }] of walk(realpathSync(folder))) {
    try {
      if (mode & OTHERS) chmodSync(path, mode & 0o700);
    } catch {
      // The check below decides: nobody reaches a file in a closed folder.
    }
  }
  if (!(statSync(folder).mode & OTHERS)) return;
  console.error(`Other users can read ${folder}, and its mode cannot be changed. Move it to a disk and a folder that you own.`);
}

/** Postgres syncs only what it writes itself. This is for the rest: a new database, a restored copy, an earlier release's writes. */
export function syncFolder(folder: string): void {
  for (const [path, stats] of walk(realpathSync(folder))) if (mayBeUnwritten(stats)) syncPath(path, stats.isDirectory());
}

/** A folder is found again only by its name in the folder above, which may be new as well. */
export function syncParents(folder: string): void {
  for (let path = folder; path !== dirname(path); path = dirname(path)) {
    try {
      if (mayBeUnwritten(statSync(dirname(path)))) syncPath(dirname(path), true);
    } catch (error) {
      // We made nothing in a folder that we may not read or write.
      if (!["EACCES", "EPERM", "EROFS"].includes(Object(error).code)) throw error;
    }
  }
}
