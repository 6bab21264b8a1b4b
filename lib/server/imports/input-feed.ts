import { transfer } from "comlink";
import type { LogInput } from "@/lib/import/read-logs";

/** Carries files from the main thread to an import's worker. The worker pulls, so an upload goes no faster than it is read. */
export interface InputFeed {
  /** The next file's name, or null after the last. */
  nextFile(): Promise<string | null>;
  /** More of the current file, or null at its end. */
  nextChunk(requestsRead: number): Promise<Uint8Array | null>;
}

export interface Progress {
  bytes: number;
  requests: number;
}

/** A socket gives 64 kB at a time, and a message between threads costs more than reading that. */
const CHUNK_BYTES = 2 * 1024 * 1024;
/** A slow upload still shows progress, and meets a limit, as it goes. */
const CHUNK_MS = 100;

/** The main thread's end. It keeps `progress` up to date. */
export function feedOf(inputs: Iterable<LogInput> | AsyncIterable<LogInput>, progress: Progress): InputFeed {
  const files = Symbol.asyncIterator in inputs ? inputs[Symbol.asyncIterator]() : inputs[Symbol.iterator]();
  let chunks: AsyncIterator<Uint8Array> | undefined;
  return {
    async nextFile(): Promise<string | null> {
      const { done, value } = await files.next();
      chunks = done ? undefined : value.bytes[Symbol.asyncIterator]();
      return done ? null : value.name;
    },
    async nextChunk(requestsRead): Promise<Uint8Array | null> {
      progress.requests = requestsRead;
      const pieces: Uint8Array[] = [];
      const deadline = performance.now() + CHUNK_MS;
      let length = 0;
      while (chunks && (length === 0 || (length < CHUNK_BYTES && performance.now() < deadline))) {
        const { done, value } = await chunks.next();
        if (done) break;
        pieces.push(value);
        length += value.length;
        progress.bytes += value.length;
      }
      // Not from Node's pool of small buffers, since its memory is handed over.
      const chunk = Buffer.allocUnsafeSlow(length);
      pieces.reduce((offset, piece) => {
        chunk.set(piece, offset);
        return offset + piece.length;
      }, 0);
      return length === 0 ? null : transfer(chunk, [chunk.buffer]);
    },
  };
}

/** The worker's end. It asks for each chunk while the one before is being read. */
export async function* inputsFrom(feed: InputFeed, requestsRead: () => number): AsyncGenerator<LogInput> {
  async function* bytes(): AsyncGenerator<Uint8Array> {
    let next = feed.nextChunk(requestsRead());
    for (let chunk = await next; chunk; chunk = await next) {
      next = feed.nextChunk(requestsRead());
      // If reading stops here, nobody awaits it.
      next.catch(() => {});
      yield chunk;
    }
  }
  for (let name = await feed.nextFile(); name !== null; name = await feed.nextFile()) yield { name, bytes: bytes() };
}
