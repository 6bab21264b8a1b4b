import { access, constants, open, realpath, rm, stat, truncate } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { toSafeLine } from "../../shared/terminal";
import type { CheckSettings } from "../options";

/** Makes room for the file of `--sarif`, before any log is read or any command is run. */

const SARIF_NAME = /\.sarif(\.json)?$/i;
const SARIF_START = /^\s*\{\s*("version":\s*"2\.1\.0",\s*)?"\$schema":\s*"[^"]*sarif/;

/** Follows symbolic links, also in the path of a file that does not exist yet. */
async function resolveLinks(path: string): Promise<string> {
  const folder = await realpath(dirname(path)).catch(() => resolve(dirname(path)));
  return realpath(path).catch(() => join(folder, basename(path)));
}

async function startsAsSarif(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(256));
    return SARIF_START.test(buffer.toString());
  } finally {
    await file.close();
  }
}

/** Returns why the file must not be written, or null. It guards against `check --sarif *.jsonl`, where the first log would be lost. */
async function findObstacle(path: string, otherPaths: string[]): Promise<string | null> {
  if (otherPaths.includes(path)) return "it is a log or another output of this command";
  const existing = await stat(path).catch(() => null);
  if (existing?.isDirectory()) return "it is a folder";
  await access(existing ? path : dirname(path), constants.W_OK);
  if (!existing?.isFile() || existing.size === 0 || (await startsAsSarif(path))) return null;
  const isAmongLogs = otherPaths.some((other) => path.startsWith(join(other, sep)));
  return SARIF_NAME.test(path) && !isAmongLogs ? null : "it holds something other than SARIF";
}

/** An earlier run's file is removed, because it would pass for this run's result if this run ended in an error. */
export async function prepareSarifFile({ sarif, html }: CheckSettings, logPaths: string[]): Promise<void> {
  if (sarif === undefined) return;
  const path = await resolveLinks(sarif);
  const otherPaths = await Promise.all([...logPaths, ...(html === undefined ? [] : [html])].map(resolveLinks));
  const isPipe = (await stat(sarif).catch(() => null))?.isFIFO();
  const describeError = ({ code, message }: NodeJS.ErrnoException): string =>
    code === "ENOENT" ? "its folder does not exist" : (code ?? message);
  const obstacle = isPipe ? null : await findObstacle(path, otherPaths).catch(describeError);
  if (obstacle)
    throw new Error(toSafeLine(`--sarif cannot write ${sarif}: ${obstacle}. Give it a file of its own, such as results.sarif.`));
  const existing = await stat(path).catch(() => null);
  // An empty file stays, as it may be where the shell sends /dev/stdout. A file in a read-only folder can only be emptied.
  if (existing?.isFile() && existing.size > 0) await rm(path).catch(() => truncate(path));
}
