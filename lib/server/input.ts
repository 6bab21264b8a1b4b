import type { z } from "zod";
import { ActionError } from "./errors";

const MAX_BODY_BYTES = 64 * 1024;

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const reasons = result.error.issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw new ActionError(400, "invalid_input", reasons.slice(0, 3).join("; "));
}

/** A small JSON body. It is counted as it arrives, since a chunked one declares no length. */
export async function readJson(request: Request): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new ActionError(413, "too_large", `The body is over ${MAX_BODY_BYTES / 1024} KB.`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw new ActionError(400, "invalid_json", "The body must be JSON.");
  }
}
