import { getTraits } from "@/lib/analysis/read/message-traits";
import { moveAfterUserMessage } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";
import { hitAt } from "../rule";

export default defineRefusalCheck<{ path: string }>({
  title: "A system-role message is in the wrong place",
  checkName: "Position of system-role messages",
  severity: "lint",
  refusal: /system/i,
  detect: ({ exchange, askedRules }) => askedRules.systemMessages && hitAt(getTraits(exchange.history).systemMisplaced),
  effect:
    "A system-role message with content must come between a user message and the reply to it. Anywhere else, the API answers with a 400.",
  fix: (subject) =>
    moveAfterUserMessage(
      subject,
      "Put the system-role message straight after a user message. While the assistant's turn is last, hold it back until the next user message is in place.",
    ),
});
