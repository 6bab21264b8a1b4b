import { defineCheck } from "../rule";

export default defineCheck({
  title: "Priority Tier",
  severity: "lint",
  detect({ exchange: { params, usage }, askedRules }) {
    const asked = params.service_tier === "priority" || usage?.priority;
    return asked && askedRules.refuses.includes("priority_tier") && { path: "service_tier" };
  },
  effect: "The model is not offered on it.",
  fix: { advice: "Leave out service_tier, and plan capacity without Priority Tier." },
});
