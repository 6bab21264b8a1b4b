import type { Json, JsonObject } from "@/lib/base/json";
import type { Part } from "@/lib/model/api-terms";

/**
 * One change that a fix makes to the next request. Reports carry these steps, so add new ones freely and never rename one.
 * `test/support/apply-fix.ts` carries them out, which is their exact definition.
 */
export type FixStep =
  /** Sends the part as the last accepted request had it. For `messages`, that request's reply and the new messages follow. */
  | { do: "resend"; part: Part }
  /** Appends a system-role message after the newest user message. */
  | { do: "append"; message: JsonObject }
  /** Adds blocks to the end of the newest user message. */
  | { do: "add_to_user"; blocks: Json[] }
  | { do: "add_tools"; tools: Json[] }
  /** Replaces top-level parameters, each as a whole. */
  | { do: "set"; fields: JsonObject }
  /** Turns the request into a request for a summary, by adding `COMPACTION`. */
  | { do: "compact" }
  | { do: "remove"; path: string }
  /** Inserts a block at a path such as `messages.3.content.1`. */
  | { do: "insert"; path: string; block: Json }
  | { do: "move_message"; from: number; to: number }
  /** Removes every thinking block from this message index onward. */
  | { do: "drop_thinking"; fromMessage: number };

export const COMPACTION = { compaction: { type: "summarize" } };
