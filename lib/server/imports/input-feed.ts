import { transfer } from "comlink";
import { asBorrowed, borrowChunk } from "@/lib/import/files/chunk-pool";
import type { LogInput } from "@/lib/import/files/log-input";
import type { UploadInputs } from "./small-upload";

/** Carries files from the main thread to an import's worker. The worker pulls, so an upload goes no faster than it is read. */
export interface InputFeed {
  /** The next file's name, or null after the last. */
  nextFile(): Promise<string | null>;
  /** More of the current file, written into `room`, or null at its end. A message between threads costs more than reading 64 kB. */
  nextChunk(requestsRead: number, room: Uint8Array): Promise<Uint8Array | null>;
}

export interface Progress {
  bytes: number;
  requests: number;
}

/** A slow upload still shows progress, and meets a limit, as it goes. */
const CHUNK_MS = 100;

/** The main thread's end. It keeps `progress` up to date. */
export function feedOf(inputs: UploadInputs, progress: Progress): InputFeed {
  const files = Symbol.asyncIterator in inputs ? inputs[Symbol.asyncIterator]() : inputs[Symbol.iterator]();
  let chunks: AsyncIterator<Uint8Array> | undefined;
  let rest: Uint8Array = new Uint8Array();
  return {
    async nextFile(): Promise<string | null> {
      const { done, value } = await files.next();
      chunks = done ? undefined : value.bytes[Symbol.asyncIterator]();
      return done ? null : value.name;
    },
    async nextChunk(requestsRead, room): Promise<Uint8Array | null> {
      progress.requests = requestsRead;
      const deadline = performance.now() + CHUNK_MS;
      let length = 0;
      while (chunks && length < room.length && (length === 0 || performance.now() < deadline)) {
        if (rest.length === 0) {
          const { done, value } = await chunks.next();
          if (done) break;
          rest = value;
          progress.bytes += value.length;
        }
        const piece = rest.subarray(0, room.length - length);
        room.set(piece, length);
        length += piece.length;
        rest = rest.subarray(piece.length);
      }
      return length === 0 ? null : transfer(room.subarray(0, length), [room.buffer]);
    },
  };
}

/** The worker's end. It asks for each chunk while the one before is being read. */
export async function* inputsFrom(feed: InputFeed, requestsRead: () => number): AsyncGenerator<LogInput> {
  const ask = (): Promise<Uint8Array | null> => {
    const room = borrowChunk();
    return feed.nextChunk(requestsRead(), transfer(room, [room.buffer]));
  };
  async function* bytes(): AsyncGenerator<Uint8Array> {
    let next = ask();
    for (let chunk = await next; chunk; chunk = await next) {
      next = ask();
      // If reading stops here, nobody awaits it.
      next.catch(() => {});
      yield asBorrowed(chunk);
    }
  }
  for (let name = await feed.nextFile(); name !== null; name = await feed.nextFile()) yield { name, bytes: bytes() };
}
