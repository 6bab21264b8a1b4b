import type { Hash } from "@/lib/base/hash";

const SLAB_BYTES = 32 * 1024;
const LENGTH_BYTES = 2;
/** Node allocates smaller buffers from a shared 8 kB pool, and keeping one of them keeps its whole pool in memory. */
const SHORT_BYTES = 4 * 1024;

/**
 * A map from hash to text that is built to use little memory.
 *
 * Texts are kept as UTF-8 outside the JavaScript heap, because V8 doubles the size of a string that has one character beyond
 * Latin-1, and its garbage collector copies strings. A `Buffer` object costs 100 bytes itself, so short texts are packed into
 * shared slabs, each after a two-byte length.
 */
export class TextStore {
  /** A long text has its own buffer. A short text has an offset, counted as if all slabs were one buffer. */
  private readonly texts = new Map<Hash, Buffer | number>();
  private readonly slabs: Buffer[] = [];
  private filledBytes = 0;

  has(hash: Hash): boolean {
    return this.texts.has(hash);
  }

  get(hash: Hash): Buffer | undefined {
    const entry = this.texts.get(hash);
    if (typeof entry !== "number") return entry;
    const slab = this.slabs[Math.floor(entry / SLAB_BYTES)] as Buffer;
    const start = (entry % SLAB_BYTES) + LENGTH_BYTES;
    return slab.subarray(start, start + slab.readUInt16LE(start - LENGTH_BYTES));
  }

  /** A long text's buffer is kept, and must never change. */
  set(hash: Hash, text: Buffer): void {
    this.texts.set(hash, text.length < SHORT_BYTES ? this.pack(text) : text);
  }

  private pack(text: Buffer): number {
    const bytes = LENGTH_BYTES + text.length;
    let slab = this.slabs.at(-1);
    if (!slab || this.filledBytes + bytes > SLAB_BYTES) {
      slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
      this.slabs.push(slab);
      this.filledBytes = 0;
    }
    const offset = this.filledBytes;
    slab.writeUInt16LE(text.length, offset);
    slab.set(text, offset + LENGTH_BYTES);
    this.filledBytes += bytes;
    return (this.slabs.length - 1) * SLAB_BYTES + offset;
  }
}
