import { z } from "zod";
import { MAX_TRANSCRIPT_PAGE, type SessionAnswers, type SessionQuery } from "@/lib/protocol/session-detail";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { runTask } from "../runtime";
import type { QueryOptions } from "./answer-session";
import { createNoSuchSessionError } from "./find-session";

const index = z.int().nonnegative();

const baseQuery = z.object({
  target: z
    .string()
    .regex(/^[\x21-\x7e]{1,200}$/, "must be a model's id")
    .optional(),
});

const querySchema: z.ZodType<SessionQuery> = z.discriminatedUnion("kind", [
  baseQuery.extend({ kind: z.literal("view") }),
  baseQuery.extend({ kind: z.literal("request"), requestIndex: index, reportedOnly: z.boolean().optional() }),
  baseQuery.extend({ kind: z.enum(["raw", "repair"]), requestIndex: index }),
  baseQuery.extend({ kind: z.literal("edit"), editIndex: index }),
  baseQuery.extend({ kind: z.literal("block"), blockIndex: index, requestIndex: index }),
  baseQuery.extend({ kind: z.literal("compare"), fromIndex: index, toIndex: index }),
  baseQuery.extend({ kind: z.literal("transcript"), requestIndex: index, offset: index, limit: index.max(MAX_TRANSCRIPT_PAGE) }),
]);

/** Reads the `q` parameter of a query route. */
export function parseSessionQuery(text: string | null): SessionQuery {
  let value: unknown;
  try {
    value = JSON.parse(text ?? "");
  } catch {
    throw new ActionError(400, "invalid_input", 'q must be JSON, such as {"kind":"request","requestIndex":0}.');
  }
  return parseInput(querySchema, value);
}

/** Answers a query in a worker thread. It does no access control, so its caller must. */
export async function querySession<Query extends SessionQuery>(
  sessionId: string,
  query: Query,
  options: QueryOptions = {},
): Promise<SessionAnswers[Query["kind"]]> {
  const result = await runTask("answerSession", { sessionId, query: parseInput(querySchema, query), ...options });
  if (!result) throw createNoSuchSessionError();
  if (!result.answer) throw new ActionError(404, "out_of_range", "The session has no such request, block or edit.");
  return result.answer as SessionAnswers[Query["kind"]];
}
