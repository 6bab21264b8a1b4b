/**
 * A pool of buffers for reading files. Allocating a buffer for each read makes V8 run a full garbage collection every few dozen
 * megabytes, which takes a third of the time on a large log. Releasing a chunk is optional: a reader that needs one keeps it.
 */

const CHUNK_BYTES = 1024 * 1024;

const lent = new WeakSet<ArrayBufferLike>();
const free: ArrayBuffer[] = [];

export function borrowChunk(): Buffer<ArrayBuffer> {
  return markBorrowed(Buffer.from(free.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES).buffer));
}

/** Marks a chunk as the pool's. A chunk that was transferred between threads is a new object, and must be marked again. */
export function markBorrowed<Chunk extends Uint8Array>(chunk: Chunk): Chunk {
  lent.add(chunk.buffer);
  return chunk;
}

/** Returns a chunk to the pool. A chunk that did not come from the pool is ignored, so any chunk may be passed. */
export function releaseChunk({ buffer }: Uint8Array): void {
  if (lent.delete(buffer)) free.push(buffer as ArrayBuffer);
}
