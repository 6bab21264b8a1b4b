import { toCacheBlock } from "@/lib/analysis/read/cache-block";
import { computeHash } from "@/lib/base/hash";

/**
 * A running hash of a prompt's blocks, in two lanes of 32 bits, with their weight. The blocks' identities come from SHA-256, so
 * mixing them is enough, and is far cheaper than another digest for each block.
 */
export interface PrefixHash {
  high: number;
  low: number;
  characters: number;
}

export const EMPTY_PREFIX: PrefixHash = { high: 0, low: 0, characters: 0 };

export function mixLow(before: number, added: number): number {
  const product = Math.imul(before ^ added, 0x85ebca6b);
  return product ^ (product >>> 13);
}

/** `low` is the other lane's new value. */
export function mixHigh(before: number, added: number, low: number): number {
  const product = Math.imul(before ^ added, 0x9e3779b1);
  return ((product ^ (product >>> 15)) + low) | 0;
}

/** `added` is a block, or the hash of several. */
export function extendPrefix(before: PrefixHash, added: PrefixHash): PrefixHash {
  const low = mixLow(before.low, added.low);
  return { high: mixHigh(before.high, added.high, low), low, characters: before.characters + added.characters };
}

/** A setting changes every later hash, and weighs nothing. */
export const extendBySetting = (before: PrefixHash, text: string): PrefixHash =>
  extendPrefix(before, toCacheBlock([computeHash(text)], 0, []));

/** The hash as one whole number of 53 bits. */
export const toKey = ({ high, low }: PrefixHash): number => (high >>> 0) * 2 ** 21 + (low >>> 11);
