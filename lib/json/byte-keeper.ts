const FIRST_SLAB_BYTES = 64 * 1024;
/** So large that the system gets its memory back when it is freed. */
const LARGEST_SLAB_BYTES = 32 * 1024 * 1024;

/** Copies bytes that will be kept, many to one allocation: Node makes one for each buffer over 4 kB, at more than the copy's cost. */
export class ByteKeeper {
  private slab = Buffer.alloc(0);
  private nextBytes = FIRST_SLAB_BYTES;

  keep(bytes: Buffer): Buffer {
    if (bytes.length > this.slab.length) {
      this.slab = Buffer.allocUnsafeSlow(Math.max(bytes.length, this.nextBytes));
      this.nextBytes = Math.min(4 * this.nextBytes, LARGEST_SLAB_BYTES);
    }
    const copy = this.slab.subarray(0, bytes.length);
    copy.set(bytes);
    this.slab = this.slab.subarray(bytes.length);
    return copy;
  }
}
