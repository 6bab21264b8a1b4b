import { type Hash, hashOf } from "@/lib/base/hash";
import { ByteKeeper } from "./byte-keeper";
import { OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "./tokens";

/** A message, system prompt or tool list, as some earlier record spelled it. */
export interface CachedValue {
  /** A copy, so that it pins no read buffer. */
  readonly bytes: Buffer;
  readonly digest: Hash;
  /** The nesting at which it was checked against the limit. */
  readonly depth: number;
  /** What came after it lately, the latest first. */
  readonly followers: CachedValue[];
  /** Set once a request that holds it is imported. */
  stored: Hash | null;
}

const MAX_FOLLOWERS = 6;
const MAX_BYTES = 256 * 1024 * 1024;
const OVERHEAD_BYTES = 2048;

/**
 * The fast path. A request resends its history, so the value before predicts the next, and comparing bytes confirms it
 * without parsing. A wrong guess costs one value: it is then found by its hash, and predicts again. So neither the number
 * of interleaved conversations nor an edit early in a history slows the rest.
 */
export class ValueCache {
  private readonly byDigest = new Map<string, CachedValue>();
  private readonly keeper = new ByteKeeper();
  private openers: CachedValue[] = [];
  heldBytes = 0;

  predict(previous: CachedValue | null, bytes: Buffer, start: number, depth: number): CachedValue | null {
    for (const known of previous?.followers ?? this.openers) {
      const end = start + known.bytes.length;
      if (end <= bytes.length && depth <= known.depth && known.bytes.compare(bytes, start, end) === 0) return known;
    }
    return null;
  }

  learn(previous: CachedValue | null, bytes: Buffer, depth: number): CachedValue {
    if (this.heldBytes > MAX_BYTES) this.forget();
    const digest = hashOf(bytes);
    let known = this.byDigest.get(digest);
    if (!known || known.depth < depth) {
      known = { bytes: this.keeper.keep(bytes), digest, depth, followers: [], stored: null };
      this.byDigest.set(digest, known);
      this.heldBytes += bytes.length + OVERHEAD_BYTES;
    }
    // Equal bytes prove the same whole value only if that value ends itself, which a number does not.
    const endsItself = bytes[0] === OPEN_OBJECT || bytes[0] === OPEN_ARRAY || bytes[0] === QUOTE;
    const followers = previous?.followers ?? this.openers;
    if (endsItself && followers.unshift(known) > MAX_FOLLOWERS) followers.pop();
    return known;
  }

  private forget(): void {
    for (const known of this.byDigest.values()) known.followers.length = 0;
    this.byDigest.clear();
    this.openers = [];
    this.heldBytes = 0;
  }
}
