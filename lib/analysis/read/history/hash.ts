import type { Hash } from "@/lib/base/hash";

/**
 * The hash of a list of content: `c1·B + c2·B² + … + cn·Bⁿ` modulo the prime 2¹²⁷ − 1, where `ci` is the hash of the i-th
 * member. Unlike a chain of digests, such a hash can be given another beginning in constant time, which shared suffixes need.
 */
export type HistoryHash = bigint;

export const EMPTY_HASH: HistoryHash = 0n;

const PRIME = 2n ** 127n - 1n;
const BASE = 0x243f6a8885a308d313198a2e03707344n;

const powers = [1n];

/** `BASE` to this power, memoized. */
function raiseBase(exponent: number): bigint {
  while (powers.length <= exponent) powers.push(((powers.at(-1) as bigint) * BASE) % PRIME);
  return powers[exponent] as bigint;
}

/** The modular inverse, as `value` to the power of `PRIME - 2` (Fermat's little theorem). */
function invert(value: bigint): bigint {
  let result = 1n;
  for (const bit of (PRIME - 2n).toString(2)) result = (result * result * (bit === "1" ? value : 1n)) % PRIME;
  return result;
}

export const toCoefficient = (member: Hash): bigint => BigInt(`0x${Buffer.from(member, "base64url").toString("hex")}`);

/** The hash of a list with one more member. `depth` is that member's position, counted from 1. */
export function extendHash(before: HistoryHash, coefficient: bigint, depth: number): HistoryHash {
  return (before + coefficient * raiseBase(depth)) % PRIME;
}

interface HashedPrefix {
  historyHash: HistoryHash;
  depth: number;
}

/**
 * Returns a function that takes the hash of a list which begins with `old`, and gives the hash that the list would have if it
 * began with `current`. It subtracts the old beginning, shifts the rest by the difference in length, and adds the new beginning.
 */
export function createRebaser(old: HashedPrefix, current: HashedPrefix): (hash: HistoryHash) => HistoryHash {
  const shift = current.depth - old.depth;
  const factor = shift < 0 ? invert(raiseBase(-shift)) : raiseBase(shift);
  const offset = (current.historyHash + (PRIME - old.historyHash) * factor) % PRIME;
  if (shift !== 0) return (hash) => (hash * factor + offset) % PRIME;
  // Beginnings of equal length are the common case, and need no multiplication or division.
  const wrapsAt = PRIME - offset;
  return (hash) => (hash < wrapsAt ? hash + offset : hash - wrapsAt);
}
