import type { Hash } from "@/lib/base/hash";

/**
 * The hash of a list of content: a polynomial in its members' hashes, modulo a prime of 127 bits. Unlike a chain of
 * digests, it can be given another beginning without a look at the rest.
 */
export type HistoryHash = bigint;

export const EMPTY_HASH: HistoryHash = 0n;

const PRIME = 2n ** 127n - 1n;
const BASE = 0x243f6a8885a308d313198a2e03707344n;

const powers = [1n];

function raiseBase(exponent: number): bigint {
  while (powers.length <= exponent) powers.push(((powers.at(-1) as bigint) * BASE) % PRIME);
  return powers[exponent] as bigint;
}

/** By Fermat's little theorem. */
function invert(value: bigint): bigint {
  let result = 1n;
  for (const bit of (PRIME - 2n).toString(2)) result = (result * result * (bit === "1" ? value : 1n)) % PRIME;
  return result;
}

export const toCoefficient = (member: Hash): bigint => BigInt(`0x${Buffer.from(member, "base64url").toString("hex")}`);

/** `depth` counts the members from 1. */
export function extendHash(before: HistoryHash, coefficient: bigint, depth: number): HistoryHash {
  return (before + coefficient * raiseBase(depth)) % PRIME;
}

interface HashedPrefix {
  historyHash: HistoryHash;
  depth: number;
}

/** Gives, for the hash of a list that begins with `old`, its hash if it began with `current`. */
export function createRebaser(old: HashedPrefix, current: HashedPrefix): (hash: HistoryHash) => HistoryHash {
  const shift = current.depth - old.depth;
  const factor = shift < 0 ? invert(raiseBase(-shift)) : raiseBase(shift);
  const offset = (current.historyHash + (PRIME - old.historyHash) * factor) % PRIME;
  if (shift !== 0) return (hash) => (hash * factor + offset) % PRIME;
  const wrapsAt = PRIME - offset;
  return (hash) => (hash < wrapsAt ? hash + offset : hash - wrapsAt);
}
