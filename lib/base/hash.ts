import { hash as digest } from "node:crypto";

/** 132 bits of SHA-256 in base64url. It names exact text: equal meaning is the engine's business. */
export type Hash = string;

export function hashOf(text: string | Uint8Array): Hash {
  return digest("sha256", text, "base64url").slice(0, 22);
}
