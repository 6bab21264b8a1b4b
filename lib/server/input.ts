import type { z } from "zod";
import { ActionError } from "./errors";
import { describeIssue } from "./input-words";

const MAX_BODY_BYTES = 64 * 1024;
const MAX_REASONS = 3;

/** Validates input, or throws a 400 that says in words what is wrong. For scripts, its `fields` lists the paths at fault. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  // The empty message turns off Zod's own wording, so that `describeIssue` can tell when a schema has set a message.
  const result = schema.safeParse(input, { error: () => "", reportInput: true });
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_REASONS);
  const fields = [...new Set(issues.map(({ path }) => path.join(".")).filter(Boolean))];
  throw new ActionError(400, "invalid_input", [...new Set(issues.map(describeIssue))].join(" "), { fields });
}

/**
 * Reads a small JSON body, counting bytes as they arrive because a chunked body declares no length. With `ifEmpty`, the body is
 * optional.
 */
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
