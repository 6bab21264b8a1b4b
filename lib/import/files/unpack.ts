import { pipeline } from "node:stream";
import { constants, createGunzip } from "node:zlib";
import type { Budget } from "../budget";
import { CorruptFile, DamagedFile, type LogInput, type PlainFile } from "./log-input";

const HEAD_BYTES = 16 * 1024;
const MAX_LAYERS = 4;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Reads the first `HEAD_BYTES` of an input without consuming them. */
async function peek({ name, bytes }: LogInput): Promise<PlainFile> {
  const source = bytes[Symbol.asyncIterator]();
  const chunks: Uint8Array[] = [];
  let length = 0;
  // An error while peeking is deferred, and thrown only after the bytes that came before it.
  let fault: DamagedFile | undefined;
  const deferFault = (error: unknown): IteratorResult<Uint8Array> => {
    if (!(error instanceof DamagedFile)) throw error;
    fault = error;
    return { done: true, value: undefined };
  };
  while (length < HEAD_BYTES) {
    const next = await source.next().catch(deferFault);
    if (next.done) break;
    chunks.push(next.value);
    length += next.value.length;
  }
  async function* replayAll(): AsyncGenerator<Uint8Array> {
    try {
      yield* chunks;
      if (fault) throw fault;
      yield* { [Symbol.asyncIterator]: () => source };
    } finally {
      await source.return?.();
    }
  }
  return { name, head: Buffer.concat(chunks, Math.min(length, HEAD_BYTES)), bytes: replayAll() };
}

/** Decompresses gzip. A truncated file yields everything before the cut, as an uncompressed file would, and then throws. */
async function* gunzip(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const inflater = createGunzip({ chunkSize: 256 * 1024 });
  // Zlib discards the output of the step in which it finds the input truncated, so all input is flushed before that step.
  async function* readThenFlush(): AsyncGenerator<Uint8Array> {
    yield* bytes;
    await new Promise<void>((resolve) => inflater.flush(constants.Z_SYNC_FLUSH, resolve));
  }
  try {
    yield* pipeline(readThenFlush(), inflater, () => {});
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!String(code).startsWith("Z_")) throw error;
    if (code === "Z_BUF_ERROR") {
      if (inflater.readableLength > 0) yield inflater.read();
      throw new DamagedFile("The gzip data is cut off. The records before the cut were read.");
    }
    // Zlib looks for another header only after a gzip member has passed its checksum, so the data before this point is intact.
    if (message === "incorrect header check") throw new DamagedFile("Other data follows the gzip data, and was skipped.");
    throw new CorruptFile("The gzip data is damaged, so none of its records were used. Compress or copy it again.");
  }
}

async function* meterBytes(bytes: AsyncIterable<Uint8Array>, budget: Budget): AsyncGenerator<Uint8Array> {
  for await (const chunk of bytes) {
    budget.expand(chunk.length);
    yield chunk;
  }
}

export interface FileVisitor {
  file(file: PlainFile): Promise<void>;
  damaged(name: string, message: string): void;
}

/** Removes gzip and zip layers, and visits each file inside. Layers are recognised by their magic bytes, not by file name. */
export async function unpack(input: LogInput, visitor: FileVisitor, budget: Budget, layers = 0): Promise<void> {
  try {
    if (layers > MAX_LAYERS) throw new DamagedFile(`Archives are nested more than ${MAX_LAYERS} deep. Unpack this one first.`);
    const { name, head, bytes } = await peek(input);
    if (isGzip(head)) return await unpack({ name, bytes: gunzip(bytes) }, visitor, budget, layers + 1);
    if (head.toString("latin1", 0, 4) === "PK\x03\x04") {
      const { readZipEntries } = await import("./zip");
      for await (const entry of readZipEntries({ name, bytes: meterBytes(bytes, budget) }, budget))
        await unpack(entry, visitor, budget, layers + 1);
      return;
    }
    budget.openFile();
    await visitor.file({ name, head, bytes: meterBytes(bytes, budget) });
  } catch (error) {
    if (!(error instanceof DamagedFile)) throw error;
    visitor.damaged(input.name, error.message);
  }
}
