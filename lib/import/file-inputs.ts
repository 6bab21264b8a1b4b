import { fstatSync } from "node:fs";
import { open, readdir, realpath, stat } from "node:fs/promises";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { join, sep } from "node:path";
import { Readable } from "node:stream";
import { formatGapLine } from "@/lib/log/gaps";
import { borrowChunk, releaseChunk } from "./files/chunk-pool";
import { isClutter, sortByName } from "./files/file-names";
import type { LogInput } from "./files/log-input";
import { isNamedAsDocument } from "./lost-records";

const REASONS: Record<string, string> = { ENOENT: "there is no such file or folder", EACCES: "permission denied" };

function throwUnreadable(path: string, error: unknown): never {
  const { code = "", message } = error as NodeJS.ErrnoException;
  throw new Error(`Cannot read ${path}: ${REASONS[code] ?? message}.`, { cause: error });
}

interface ListedFile {
  path: string;
  /** The path is a symbolic link whose target cannot be reached, as on a disk that is not mounted. */
  isDangling: boolean;
}

/**
 * Lists the files under a folder, in name order. Symbolic links are followed, since a log that is left out may be the broken
 * one, and a dangling link is listed unless its name shows that it is not a log.
 *
 * `opened` has the real paths of the folders read so far, so that none is read twice. A link to an ancestor of the starting
 * folder is skipped, as it would pull in all of that folder's siblings.
 */
export async function* walkFolder(folder: string, opened: Set<string> = new Set()): AsyncGenerator<ListedFile> {
  const realFolder = await realpath(folder).catch((error) => throwUnreadable(folder, error));
  const [root] = opened;
  const holdsRoot = root?.startsWith(join(realFolder, sep));
  if (opened.has(realFolder) || holdsRoot) return;
  opened.add(realFolder);
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => throwUnreadable(folder, error));
  for (const entry of sortByName(entries, ({ name }) => name)) {
    if (isClutter(entry.name)) continue;
    const path = join(folder, entry.name);
    const target = entry.isDirectory() || entry.isFile() ? entry : await stat(path).catch(() => null);
    if (target?.isDirectory()) yield* walkFolder(path, opened);
    else if (target?.isFile()) yield { path, isDangling: false };
    else if (!target && !isNamedAsDocument(path)) yield { path, isDangling: true };
  }
}

async function* readFileChunks(path: string): AsyncGenerator<Uint8Array> {
  const file = await open(path).catch((error) => throwUnreadable(path, error));
  const read = (): Promise<{ buffer: Buffer; bytesRead: number }> => {
    const reading = file.read(borrowChunk(), {}).catch((error) => throwUnreadable(path, error));
    // If the caller stops early, nobody awaits the read-ahead, and its failure must not become an unhandled rejection.
    reading.catch(() => {});
    return reading;
  };
  try {
    // The next chunk is read while this one is parsed.
    for (let next = read(); ; ) {
      const { buffer, bytesRead } = await next;
      if (bytesRead === 0) return releaseChunk(buffer);
      next = read();
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** Reads a pipe through a socket, because `process.stdin` cannot read into pooled chunks. */
async function* readStandardInput(): AsyncGenerator<Uint8Array> {
  const input = fstatSync(0);
  if (!input.isFIFO() && !input.isSocket()) return yield* process.stdin;
  const chunks = new Readable({ objectMode: true, read: () => pipe.resume() });
  const onread: OnReadOpts = { buffer: borrowChunk, callback: (length, chunk) => chunks.push(chunk.subarray(0, length)) };
  const pipe = new Socket({ fd: 0, writable: false, onread } as SocketConstructorOpts);
  pipe.on("end", () => chunks.push(null)).on("error", (error) => chunks.destroy(error));
  try {
    yield* chunks;
  } finally {
    pipe.destroy();
  }
}

/** A dangling link may point to a log, so it reads as a gap line. That way the gap also reaches the server in an upload. */
async function* readListedFile({ path, isDangling }: ListedFile): AsyncGenerator<Uint8Array> {
  if (isDangling) yield Buffer.from(formatGapLine({ reason: "file_unreadable", count: 1, clues: [] }));
  else yield* readFileChunks(path);
}

/** Turns command-line paths into inputs: files, folders, and `-` for standard input. A file is opened only when it is read. */
export async function* openFileInputs(paths: string[]): AsyncGenerator<LogInput> {
  for (const path of new Set(paths)) {
    if (path === "-") yield { name: path, bytes: readStandardInput() };
    else if ((await stat(path).catch((error) => throwUnreadable(path, error))).isDirectory())
      for await (const file of walkFolder(path)) yield { name: file.path, bytes: readListedFile(file) };
    else yield { name: path, bytes: readFileChunks(path) };
  }
}
