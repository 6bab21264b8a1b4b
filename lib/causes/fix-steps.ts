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
  | { do: "drop_thinking"; fromMessage: number }
  /** Puts a cache marker on a tool, a block, or the last block of a message or of `system`. A string becomes a text block. */
  | { do: "mark"; path: string; ttl?: "1h" }
  /** On every request, puts a cache marker on the last block that can take one. It is not stored with the message. */
  | { do: "mark_newest" }
  /** Takes the cache marker off a block or a tool. With no path, it is the top-level marker. */
  | { do: "unmark"; path: string | null }
  /**
   * Takes lines out of a text block, and sends them in a new last block of the same `system` or message. A block that is left
   * empty goes, and passes its marker to the block before it.
   */
  | { do: "move_lines"; path: string; lines: string[] }
  /** Sorts the tools by name, and the keys of their schemas. The marker of the last tool stays on the last tool. */
  | { do: "sort_tools" }
  /** Before a burst of calls, sends one of them with `max_tokens: 0` and without streaming, and waits for the reply. */
  | { do: "warm_up" };

export const COMPACTION = { compaction: { type: "summarize" } };
