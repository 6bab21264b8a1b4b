import { getTraits } from "@/lib/analysis/read/message-traits";
import { moveAfterUserMessage } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";
import { hitAt } from "../rule";

export default defineRefusalCheck<{ path: string }>({
  title: "A system-role message came between a tool call and its result",
  checkName: "System-role messages during tool calls",
  severity: "lint",
  refusal: /system|tool_use/i,
  detect: ({ exchange }) => hitAt(getTraits(exchange.history).systemInToolCall),
  effect: "The API refuses any message in that position.",
  fix: (subject) =>
    moveAfterUserMessage(subject, "Put the system-role message after the user message that holds the tool results."),
});
