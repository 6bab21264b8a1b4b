import { traitsOf } from "@/lib/analysis/read/message-traits";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "A system message inside a tool call",
  severity: "lint",
  detect({ exchange }) {
    const path = traitsOf(exchange.history).systemInToolCall;
    return path && { path };
  },
  effect: "The API refuses a message between a tool call and its result.",
  fix: { advice: "Put the system-role message after the user message that holds the tool results." },
});
