import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { fdir } from "fdir";
import ignore, { type Ignore } from "ignore";
import { getOrCreate } from "@/lib/base/maps";
import { isWorthReading } from "./file-roles";
import { isGitRoot, listAncestors, toPosixPath } from "./paths";

/** Lists and reads the files of a folder. Symbolic links are not followed, so no line from outside the folder is ever shown. */

/** Stops the walk of a folder that is no repository, such as a home folder. */
export const MAX_FILES = 30_000;
/** A larger file is data or a bundle. */
const MAX_FILE_BYTES = 1_000_000;

/** Installed packages, which `dependencies.ts` searches selectively, and the folders of tools. */
const SKIPPED_FOLDERS = new Set(
  "node_modules site-packages vendor __pycache__ .git .hg .svn .next .nuxt .cache .tox .yarn .gradle .mypy_cache".split(" "),
);

/** Returns null for a file that is missing, unreadable, too large or binary. */
export function readTextFile(path: string): string | null {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return null;
    const text = new TextDecoder().decode(readFileSync(path));
    return text.includes("\0") ? null : text;
  } catch {
    return null;
  }
}

/** The top of the Git repository that holds a folder, or the folder itself if there is none. The file system's root does not count. */
function findRepositoryTop(folder: string): string {
  return listAncestors(folder).slice(0, -1).find(isGitRoot) ?? folder;
}

/** Applies the `.gitignore` files from `top` down. As in Git, the nearest file with a matching rule decides. */
function createIgnoreTest(top: string): (path: string, isFolder: boolean) => boolean {
  const rulesByFolder = new Map<string, Ignore | null>();
  function readRules(folder: string): Ignore | null {
    const text = readTextFile(join(folder, ".gitignore"));
    return text === null ? null : ignore({ ignorecase: false, allowRelativePaths: true }).add(text);
  }
  return (path, isFolder) => {
    for (let folder = dirname(path); folder.length >= top.length; folder = dirname(folder)) {
      const rules = getOrCreate(rulesByFolder, folder, () => readRules(folder));
      const result = rules?.test(toPosixPath(relative(folder, path)) + (isFolder ? "/" : ""));
      if (result?.ignored || result?.unignored) return result.ignored;
      if (folder === dirname(folder)) break;
    }
    return false;
  };
}

function listFiles(folder: string, isIgnored: (path: string, isFolder: boolean) => boolean): string[] {
  const isSkipped = (path: string): boolean =>
    SKIPPED_FOLDERS.has(basename(path)) || isIgnored(path, true) || existsSync(join(path, "pyvenv.cfg"));
  return new fdir({ excludeSymlinks: true })
    .withFullPaths()
    .withMaxFiles(MAX_FILES)
    .exclude((name, path) => isSkipped(join(dirname(path), name)))
    .filter((path) => isWorthReading(toPosixPath(path)) && !isIgnored(path, false))
    .crawl(folder)
    .sync()
    .sort();
}

/** Lists the absolute paths of a repository's own files, without those that Git ignores. `folder` must be absolute. */
export function listOwnFiles(folder: string): string[] {
  const isIgnored = createIgnoreTest(findRepositoryTop(folder));
  // Whoever names an ignored folder, such as an installed package, wants it searched. Only its own rules then apply.
  return listFiles(folder, isIgnored(folder, true) ? createIgnoreTest(folder) : isIgnored);
}

/** A package's `.gitignore` is not applied, because it names the build output, which is the code that runs. */
export const listPackageFiles = (folder: string): string[] => listFiles(folder, () => false);
