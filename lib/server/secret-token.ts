import { hash, randomBytes } from "node:crypto";

/** Tokens hold 192 random bits, so a fast unsalted hash is enough to store them. */
export function hashToken(token: string): string {
  return hash("sha256", token, "hex");
}

/** The caller shows the token once and stores only its hash. A prefix lets secret scanners recognise the token. */
export function generateToken(prefix = ""): { token: string; tokenHash: string } {
  const token = prefix + randomBytes(24).toString("base64url");
  return { token, tokenHash: hashToken(token) };
}

export function readBearerToken(headers: Headers): string | null {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? null;
}
