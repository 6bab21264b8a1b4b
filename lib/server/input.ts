import type { z } from "zod";
import { ActionError } from "./errors";
import { describeIssue } from "./input-words";

const MAX_BODY_BYTES = 64 * 1024;
const MAX_REASONS = 3;

/** The refusal says in words what is wrong, and lists the paths in `fields` for scripts. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input, { error: () => "", reportInput: true });
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_REASONS);
  const fields = [...new Set(issues.map(({ path }) => path.join(".")).filter(Boolean))];
  throw new ActionError(400, "invalid_input", [...new Set(issues.map(describeIssue))].join(" "), { fields });
}

/** A small JSON body. It is counted as it arrives, since a chunked one declares no length. With `ifEmpty` it is optional. */
export async function readJson(request: Request, ifEmpty?: object): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new ActionError(413, "too_large", `The body is over ${MAX_BODY_BYTES / 1024} KB.`);
    chunks.push(chunk);
  }
  if (bytes === 0 && ifEmpty) return ifEmpty;
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw new ActionError(400, "invalid_json", "The body must be JSON.");
  }
}
