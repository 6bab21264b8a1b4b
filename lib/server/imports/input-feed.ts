import { transfer } from "comlink";
import { borrowChunk, markBorrowed } from "@/lib/import/files/chunk-pool";
import type { LogInput } from "@/lib/import/files/log-input";

/**
 * Carries an upload's files from the main thread to a worker thread. A small upload is buffered, and copied in one message. A
 * staged upload is streamed through an `InputFeed`, from which the worker pulls, so it arrives no faster than it is parsed.
 */

/** The files of an upload. Each must be read to its end before the next is asked for. */
export type UploadInputs = Iterable<LogInput> | AsyncIterable<LogInput>;

export interface BufferedFile {
  name: string;
  chunks: Uint8Array[];
}

/** Yields `chunks`, and then whatever `rest` has. It empties the array, so that the chunks can be freed once they are read. */
export async function* drainChunks(chunks: Uint8Array[], rest?: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* chunks.splice(0);
  if (rest) yield* { [Symbol.asyncIterator]: () => rest };
}

export function readBuffered(files: BufferedFile[]): LogInput[] {
  return files.map(({ name, chunks }) => ({ name, bytes: drainChunks([...chunks]) }));
}

export interface InputFeed {
  /** Moves to the next file and returns its name, or null after the last. */
  nextFile(): Promise<string | null>;
  /**
   * Fills `buffer` with more of the current file and returns the filled part, or null at the file's end. The buffer takes many
   * network chunks, because a message between threads costs more than parsing 64 kB. `requestsRead` reports the worker's progress.
   */
  nextChunk(requestsRead: number, buffer: Uint8Array): Promise<Uint8Array | null>;
}

export interface Progress {
  bytes: number;
  requests: number;
}

/** After this long a buffer is sent partly filled, so that a slow upload shows progress and meets its limits as it goes. */
const MAX_FILL_MS = 100;

/** The main thread's end of a feed. It updates `progress` in place. */
export function createFeed(inputs: UploadInputs, progress: Progress): InputFeed {
  const files = Symbol.asyncIterator in inputs ? inputs[Symbol.asyncIterator]() : inputs[Symbol.iterator]();
  let chunks: AsyncIterator<Uint8Array> | undefined;
  let unsent: Uint8Array = new Uint8Array();
  return {
    async nextFile(): Promise<string | null> {
      const { done, value } = await files.next();
      chunks = done ? undefined : value.bytes[Symbol.asyncIterator]();
      return done ? null : value.name;
    },
    async nextChunk(requestsRead, buffer): Promise<Uint8Array | null> {
      progress.requests = requestsRead;
      const deadline = performance.now() + MAX_FILL_MS;
      let filled = 0;
      while (chunks && filled < buffer.length && (filled === 0 || performance.now() < deadline)) {
        if (unsent.length === 0) {
          const { done, value } = await chunks.next();
          if (done) break;
          unsent = value;
          progress.bytes += value.length;
        }
        const piece = unsent.subarray(0, buffer.length - filled);
        buffer.set(piece, filled);
        filled += piece.length;
        unsent = unsent.subarray(piece.length);
      }
      return filled === 0 ? null : transfer(buffer.subarray(0, filled), [buffer.buffer]);
    },
  };
}

/** The worker's end of a feed. It prefetches each chunk while the one before is being parsed. */
export async function* readFeed(feed: InputFeed, countRequestsRead: () => number): AsyncGenerator<LogInput> {
  function requestChunk(): Promise<Uint8Array | null> {
    const buffer = borrowChunk();
    return feed.nextChunk(countRequestsRead(), transfer(buffer, [buffer.buffer]));
  }
  async function* readFileBytes(): AsyncGenerator<Uint8Array> {
    let next = requestChunk();
    for (let chunk = await next; chunk; chunk = await next) {
      next = requestChunk();
      // If parsing stops at this chunk, nobody awaits the prefetch, and its failure would be an unhandled rejection.
      next.catch(() => {});
      yield markBorrowed(chunk);
    }
  }
  for (let name = await feed.nextFile(); name !== null; name = await feed.nextFile()) yield { name, bytes: readFileBytes() };
}
