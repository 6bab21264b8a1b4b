import { hash } from "node:crypto";

/** Returns a generator of numbers in [0, 1). The same seed always gives the same sequence. */
export function createSeededRandom(seed: string): () => number {
  let draws = 0;
  return () => hash("sha256", `${seed}.${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
}
