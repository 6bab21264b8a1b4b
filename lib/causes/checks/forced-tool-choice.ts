import { asObject, asString } from "@/lib/model/json";
import { instruction, snippet } from "../fixes";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "Forced tool choice",
  severity: "lint",
  detect({ exchange, askedRules }) {
    const { type } = asObject(exchange.params.tool_choice);
    return (type === "any" || type === "tool") && askedRules.refuses.includes("forced_tool_choice") && { path: "tool_choice" };
  },
  effect: "The model answers that with a 400.",
  fix({ exchange, rules }) {
    const name = asString(asObject(exchange.params.tool_choice).name);
    const asked = instruction(name ? `Answer by calling the ${name} tool.` : "Answer by calling one of the tools.", rules);
    return {
      advice: "Use tool_choice auto with an explicit instruction and strict tools, or structured output.",
      snippet: `${snippet("In the request", { tool_choice: { type: "auto" } })}\n\n${asked}`,
    };
  },
});
