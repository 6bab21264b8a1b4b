/**
 * Buffers for reading files, used again. A fresh one for each read makes V8 collect its whole heap every few dozen
 * megabytes, which takes a third of the time on a large log. A reader that keeps its chunks simply never gives them back.
 */

const CHUNK_BYTES = 1024 * 1024;

const lent = new WeakSet<ArrayBufferLike>();
const free: ArrayBuffer[] = [];

export function borrowChunk(): Buffer<ArrayBuffer> {
  return asBorrowed(Buffer.from(free.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES).buffer));
}

/** For a borrowed chunk that has been to another thread, and so has become another object. */
export function asBorrowed<Chunk extends Uint8Array>(chunk: Chunk): Chunk {
  lent.add(chunk.buffer);
  return chunk;
}

/** Takes any chunk that the caller is done with, and ignores one that was not borrowed. */
export function releaseChunk({ buffer }: Uint8Array): void {
  if (lent.delete(buffer)) free.push(buffer as ArrayBuffer);
}
