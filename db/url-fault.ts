import { readFileSync } from "node:fs";

/**
 * Explains what is wrong with a `DATABASE_URL`. No message quotes the URL, because after a typo any part of it can hold the
 * password.
 */

export const MALFORMED_URL = "DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.";

/**
 * Detects a password with an unescaped `/`, `?` or `#`. In `postgres://me:pa/ss@host/db`, the host reads as `me` and the port as
 * `pa`.
 */
export function explainUnescapedPassword(url: string): string | null {
  return /^\w+:\/\/[^/?#]*:[^/?#]*(?:\/[^?]*|\?[^=]*|#.*)@/.test(url)
    ? "Cannot connect with DATABASE_URL. Percent-encode any /, ? or # in its password."
    : null;
}

/** Explains the `error` that the driver threw when it parsed the URL. */
export function explainUrlError(url: string, error: unknown): string {
  const query = new URLSearchParams(/\?[^#]*/.exec(url)?.[0]);
  for (const setting of ["sslrootcert", "sslcert", "sslkey"]) {
    const path = query.get(setting);
    try {
      if (path && !(setting === "sslrootcert" && path === "system")) readFileSync(path);
    } catch (failure) {
      const { code } = failure as NodeJS.ErrnoException;
      return `The file that ${setting} names in DATABASE_URL ${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}.`;
    }
  }
  const unsupported = /^(\w+) .* is not supported$/.exec((error as Error).message)?.[1];
  return unsupported
    ? `The value of ${unsupported}, in DATABASE_URL or a PG… variable, is not supported.`
    : (explainUnescapedPassword(url) ?? MALFORMED_URL);
}
