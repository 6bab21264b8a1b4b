import type { Hash } from "@/lib/base/hash";

const SLAB_BYTES = 32 * 1024;
const LENGTH_BYTES = 2;
/** Node cuts shorter buffers from a shared pool, and each of them keeps all 8 kB of that pool in memory. */
const SHORT_BYTES = 4 * 1024;

/**
 * Texts by their hash. They are held as UTF-8, outside the heap: V8 doubles the size of a string with one character beyond
 * Latin-1, and copies it as it ages. A `Buffer` takes 100 bytes itself, so short texts are packed into slabs, each behind its length.
 */
export class TextStore {
  /** A number is a position in the slabs, counted through all of them. */
  private readonly texts = new Map<Hash, Buffer | number>();
  private readonly slabs: Buffer[] = [];
  private filledBytes = 0;

  has(hash: Hash): boolean {
    return this.texts.has(hash);
  }

  get(hash: Hash): Buffer | undefined {
    const held = this.texts.get(hash);
    if (typeof held !== "number") return held;
    const slab = this.slabs[Math.floor(held / SLAB_BYTES)] as Buffer;
    const start = (held % SLAB_BYTES) + LENGTH_BYTES;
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
