import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";

export const toPosixPath = (path: string): string => path.replaceAll(sep, "/");

/** Lists a folder and all folders above it, nearest first. */
export function listAncestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...listAncestors(dirname(folder))];
}

export const isGitRoot = (folder: string): boolean => existsSync(join(folder, ".git"));
