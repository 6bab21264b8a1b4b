const SLAB_BYTES = 256 * 1024;

/** Copies bytes that will be kept, many to one allocation: Node makes one for each buffer over 4 kB, at more than the copy's cost. */
export class ByteKeeper {
  private slab = Buffer.alloc(0);

  keep(bytes: Buffer): Buffer {
    if (bytes.length > SLAB_BYTES / 8) return Buffer.from(bytes);
    if (bytes.length > this.slab.length) this.slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
    const copy = this.slab.subarray(0, bytes.length);
    copy.set(bytes);
    this.slab = this.slab.subarray(bytes.length);
    return copy;
  }
}
