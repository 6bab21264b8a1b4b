import { fileURLToPath } from "node:url";

/** Resolves a path inside the installed package. This module is one folder deep, both as source and when bundled into `dist`. */
export function resolvePackageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
