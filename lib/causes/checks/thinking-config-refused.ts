import { asObject } from "@/lib/model/json";
import { snippet } from "../fixes";
import { defineCheck } from "../rule";

export default defineCheck<{ type: "disabled" | "enabled" }>({
  title: "A thinking setting that the model refuses",
  severity: "lint",
  detect({ exchange, askedRules: { refuses } }) {
    const { type } = asObject(exchange.params.thinking);
    if (type !== "disabled" && type !== "enabled") return null;
    return refuses.includes(type === "disabled" ? "thinking_disabled" : "thinking_budget") && { path: "thinking.type", type };
  },
  say: ({ detail }) => `Thinking is set to "${detail.type}", which the model refuses`,
  fix: {
    advice: "Use adaptive thinking, and set how much with effort.",
    snippet: snippet("In the request", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }),
  },
});
