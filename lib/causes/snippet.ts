import type { Json } from "@/lib/base/json";
import { COMPACTION, type FixStep } from "./fix-steps";

/** JSON under a comment. Text from the log goes into the JSON only, where it stays a string. */
const under = (comment: string, value: Json): string => `// ${comment}\n${JSON.stringify(value, null, 2)}`;

function linesOf(step: FixStep): string[] {
  switch (step.do) {
    case "resend":
      return [];
    case "append":
      return [under("Append to messages, after the newest user message, and keep it there", step.message)];
    case "add_to_user":
      return step.blocks.map((block) => under("Add to the end of the newest user message, and keep it there", block));
    case "add_tools":
      return [under("Add to the end of tools", step.tools)];
    case "set":
      return [under("In the request", step.fields)];
    case "compact":
      return [under("Send with the messages to summarise, then put the returned compaction block in their place", COMPACTION)];
    case "remove":
      return [`// Leave out ${step.path}`];
    case "insert":
      return [under(`Insert at ${step.path}`, step.block)];
    case "move_message":
      return [`// Move messages.${step.from} to messages.${step.to}`];
    case "drop_thinking":
      return [
        `// Remove all thinking and redacted_thinking blocks from messages.${step.fromMessage} on, in the stored history too`,
      ];
  }
}

/** A fix's steps to read or copy, whole. What is only sent again needs no copy: the advice names it. */
export function snippetOf(steps: FixStep[]): string | null {
  return steps.flatMap(linesOf).join("\n\n") || null;
}
