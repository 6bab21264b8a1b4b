import { hash as digest } from "node:crypto";

/**
 * The first 132 bits of a SHA-256, as 22 characters of base64url. Texts that differ only in spacing or key order differ in hash.
 */
export type Hash = string;

export function computeHash(text: string | Uint8Array): Hash {
  return digest("sha256", text, "base64url").slice(0, 22);
}
