import { traitsOf } from "@/lib/analysis/read/message-traits";
import { afterUserMessage } from "../place-instruction";
import { defineRefusalCheck } from "../refusal-check";
import { at } from "../rule";

export default defineRefusalCheck<{ path: string }>({
  title: "A system-role message in the wrong place",
  checkName: "Position of system-role messages",
  severity: "lint",
  refusal: /system/i,
  detect: ({ exchange, askedRules }) => askedRules.systemMessages && at(traitsOf(exchange.history).systemMisplaced),
  effect: "The API takes one with content only between a user message and the reply to it, and answers this with a 400.",
  fix: (subject) =>
    afterUserMessage(
      subject,
      "Put it straight after a user message. While the assistant's turn is last, hold it back until the next user message is in place.",
    ),
});
