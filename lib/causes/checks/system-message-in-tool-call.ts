import { traitsOf } from "@/lib/analysis/read/message-traits";
import { at, defineCheck } from "../rule";

export default defineCheck({
  title: "A system message inside a tool call",
  severity: "lint",
  detect: ({ exchange }) => at(traitsOf(exchange.history).systemInToolCall),
  effect: "The API refuses a message between a tool call and its result.",
  fix: { advice: "Put the system-role message after the user message that holds the tool results." },
});
