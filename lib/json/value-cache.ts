import { computeHash, type Hash } from "@/lib/base/hash";
import { OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "./tokens";

/**
 * Lets the scanner skip the messages, system prompts and tool lists that it has seen before.
 *
 * Looking a value up by its hash would mean finding its end and hashing it, which reads every byte twice. Instead each entry
 * remembers which values followed it. After `[A,B,C]`, A predicts B and B predicts C, and one byte comparison confirms each.
 *
 * A wrong prediction costs only that one value: it is scanned, found by its hash, and then predicts the next again. So neither
 * interleaved conversations nor an early edit slow down the rest of a history.
 *
 * Invariant: a prediction is returned only if the input has exactly the bytes of a value that was already validated.
 */

/** A message, system prompt or tool list, in the exact bytes of an earlier record. */
export interface CachedValue {
  /** A copy, so that the entry does not keep a read buffer in memory. */
  readonly bytes: Buffer;
  readonly digest: Hash;
  /** The nesting depth at which the value passed the depth limit. At a greater depth it must be scanned again. */
  readonly depth: number;
  /** The values that recently followed this one, latest first. */
  readonly followers: CachedValue[];
  /** The value's hash in the `ContentStore`, once a request that contains it has been imported. */
  stored: Hash | null;
}

const MAX_FOLLOWERS = 6;
const MAX_BYTES = 256 * 1024 * 1024;
const OVERHEAD_BYTES = 2048;

const FIRST_SLAB_BYTES = 64 * 1024;
/** Large enough that freeing a slab returns its memory to the operating system. */
const LARGEST_SLAB_BYTES = 32 * 1024 * 1024;

/** Copies buffers into shared slabs. Node would make an allocation for each buffer over 4 kB, which costs more than the copy. */
class SlabAllocator {
  private slab = Buffer.alloc(0);
  private nextSlabBytes = FIRST_SLAB_BYTES;

  copy(bytes: Buffer): Buffer {
    if (bytes.length > this.slab.length) {
      this.slab = Buffer.allocUnsafeSlow(Math.max(bytes.length, this.nextSlabBytes));
      this.nextSlabBytes = Math.min(4 * this.nextSlabBytes, LARGEST_SLAB_BYTES);
    }
    const copy = this.slab.subarray(0, bytes.length);
    copy.set(bytes);
    this.slab = this.slab.subarray(bytes.length);
    return copy;
  }
}

export class ValueCache {
  private readonly byDigest = new Map<string, CachedValue>();
  private readonly slabs = new SlabAllocator();
  /** The predictions for the first value of a record, which has no previous value. */
  private openers: CachedValue[] = [];
  heldBytes = 0;

  /** Returns the entry whose bytes are at `start`, if it is one that has followed `previous`. */
  predict(previous: CachedValue | null, bytes: Buffer, start: number, depth: number): CachedValue | null {
    for (const entry of previous?.followers ?? this.openers) {
      const end = start + entry.bytes.length;
      if (end <= bytes.length && depth <= entry.depth && entry.bytes.compare(bytes, start, end) === 0) return entry;
    }
    return null;
  }

  /** Finds or creates the entry for a value that was just scanned, and records that it followed `previous`. */
  learn(previous: CachedValue | null, bytes: Buffer, depth: number): CachedValue {
    if (this.heldBytes > MAX_BYTES) this.clear();
    const digest = computeHash(bytes);
    let entry = this.byDigest.get(digest);
    if (!entry || entry.depth < depth) {
      entry = { bytes: this.slabs.copy(bytes), digest, depth, followers: [], stored: null };
      this.byDigest.set(digest, entry);
      this.heldBytes += bytes.length + OVERHEAD_BYTES;
    }
    // Never predict a value without a closing byte: the number `1` would match the start of `10`.
    const hasClosingByte = bytes[0] === OPEN_OBJECT || bytes[0] === OPEN_ARRAY || bytes[0] === QUOTE;
    const followers = previous?.followers ?? this.openers;
    if (hasClosingByte && followers.unshift(entry) > MAX_FOLLOWERS) followers.pop();
    return entry;
  }

  private clear(): void {
    for (const entry of this.byDigest.values()) entry.followers.length = 0;
    this.byDigest.clear();
    this.openers = [];
    this.heldBytes = 0;
  }
}
