import { asObject, asString } from "@/lib/base/json";
import { addReminder } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck({
  title: "The request forces a tool call",
  checkName: "Tool choice",
  severity: "lint",
  refusal: /tool_choice.*(not (supported|compatible|allowed)|forces)|forc.*tool/i,
  detect({ exchange, askedRules }, { refused }) {
    const { type } = asObject(exchange.params.tool_choice);
    const isForced = type === "any" || type === "tool";
    return isForced && (askedRules.refuses.includes("forced_tool_choice") || refused) && { path: "tool_choice" };
  },
  effect: "On this model, the API answers that with a 400.",
  fix({ exchange, request }) {
    const choice = asObject(exchange.params.tool_choice);
    const name = asString(choice.name);
    const { steps, betaHeaders } = addReminder(
      name ? `Answer by calling the ${name} tool.` : "Answer by calling one of the tools.",
      request,
    );
    return {
      advice: "Use tool_choice auto with an explicit instruction and strict tools, or structured output.",
      steps: [{ do: "set", fields: { tool_choice: { ...choice, type: "auto", name: undefined } } }, ...steps],
      betaHeaders,
    };
  },
});
