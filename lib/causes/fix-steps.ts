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

/** Text from the log goes only into the JSON, where it is escaped, and never into the comment. */
const printJson = (comment: string, value: Json): string => `// ${comment}\n${JSON.stringify(value, null, 2)}`;

function printStep(step: FixStep): string[] {
  switch (step.do) {
    case "resend":
      // There is nothing new to copy, and the advice says what to resend.
      return [];
    case "append":
      return [printJson("Append to messages, after the newest user message, and keep it there", step.message)];
    case "add_to_user":
      return step.blocks.map((block) => printJson("Add to the end of the newest user message, and keep it there", block));
    case "add_tools":
      return [printJson("Add to the end of tools", step.tools)];
    case "set":
      return [printJson("In the request", step.fields)];
    case "compact":
      return [
        printJson("Send with the messages to summarise, then put the returned compaction block in their place", COMPACTION),
      ];
    case "remove":
      return [`// Leave out ${step.path}`];
    case "insert":
      return [printJson(`Insert at ${step.path}`, step.block)];
    case "move_message":
      return [`// Move messages.${step.from} to messages.${step.to}`];
    case "drop_thinking":
      return [
        `// Remove all thinking and redacted_thinking blocks from messages.${step.fromMessage} on, in the stored history too`,
      ];
  }
}

/** A fix's steps as commented JSON to copy, never shortened. Null if no step has anything to show. */
export function printSnippet(steps: FixStep[]): string | null {
  return steps.flatMap(printStep).join("\n\n") || null;
}
