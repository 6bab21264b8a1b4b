import { pipeline } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import type { Budget } from "../budget";
import { CorruptFile, DamagedFile, type LogInput, type PlainFile } from "./log-input";

const HEAD_BYTES = 16 * 1024;
const MAX_LAYERS = 4;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

async function peek({ name, bytes }: LogInput): Promise<PlainFile> {
  const source = bytes[Symbol.asyncIterator]();
  const chunks: Uint8Array[] = [];
  let length = 0;
  while (length < HEAD_BYTES) {
    const next = await source.next();
    if (next.done) break;
    chunks.push(next.value);
    length += next.value.length;
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    try {
      yield* chunks;
      yield* { [Symbol.asyncIterator]: () => source };
    } finally {
      await source.return?.();
    }
  }
  return { name, head: Buffer.concat(chunks, Math.min(length, HEAD_BYTES)), bytes: all() };
}

/** A cut-off file gives what it holds, as it would uncompressed. */
async function* gunzip(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* pipeline(bytes, createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 256 * 1024 }), () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!String(code).startsWith("Z_")) throw error;
    // Zlib looks for another header only after a member has passed its checksum.
    if (message === "incorrect header check") throw new DamagedFile("Other data follows the gzip data, and was skipped.");
    throw new CorruptFile("The gzip data is damaged, so none of its records were used. Pack or copy it again.");
  }
}

async function* metered(bytes: AsyncIterable<Uint8Array>, budget: Budget): AsyncGenerator<Uint8Array> {
  for await (const chunk of bytes) {
    budget.expand(chunk.length);
    yield chunk;
  }
}

export interface FileVisitor {
  file(file: PlainFile): Promise<void>;
  damaged(name: string, message: string): void;
}

/** Visits the files inside any gzip and zip layers, which are known by their first bytes. */
export async function unpack(input: LogInput, visitor: FileVisitor, budget: Budget, layers = 0): Promise<void> {
  try {
    if (layers > MAX_LAYERS) throw new DamagedFile(`Archives are nested more than ${MAX_LAYERS} deep. Unpack this one first.`);
    const { name, head, bytes } = await peek(input);
    if (isGzip(head)) return await unpack({ name, bytes: gunzip(bytes) }, visitor, budget, layers + 1);
    if (head.toString("latin1", 0, 4) === "PK\x03\x04") {
      const { zipEntries } = await import("./zip");
      for await (const entry of zipEntries({ name, bytes: metered(bytes, budget) }, budget))
        await unpack(entry, visitor, budget, layers + 1);
      return;
    }
    budget.openFile();
    await visitor.file({ name, head, bytes: metered(bytes, budget) });
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    visitor.damaged(input.name, error.message);
  }
}
