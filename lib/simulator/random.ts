import { hash } from "node:crypto";

/** Numbers from 0 up to 1, the same for the same seed. */
export function seededRandom(seed: string): () => number {
  let draws = 0;
  return () => hash("sha256", `${seed}.${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
}
