import { traitsOf } from "@/lib/analysis/read/message-traits";
import { afterUserMessage } from "../place-instruction";
import { defineRefusalCheck } from "../refusal-check";
import { at } from "../rule";

export default defineRefusalCheck<{ path: string }>({
  title: "A system message inside a tool call",
  checkName: "System-role messages during tool calls",
  severity: "lint",
  refusal: /system|tool_use/i,
  detect: ({ exchange }) => at(traitsOf(exchange.history).systemInToolCall),
  effect: "The API refuses a message between a tool call and its result.",
  fix: (subject) => afterUserMessage(subject, "Put the system-role message after the user message that holds the tool results."),
});
