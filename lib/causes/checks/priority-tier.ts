import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck({
  title: "Priority Tier",
  checkName: "Service tier",
  severity: "lint",
  refusal: /service_tier|priority/i,
  detect({ exchange: { params, usage }, askedRules }, { refused }) {
    const asked = params.service_tier === "priority";
    return (
      ((asked && refused) || ((asked || usage?.priority) && askedRules.refuses.includes("priority_tier"))) && {
        path: "service_tier",
        tolerated: !asked,
      }
    );
  },
  effect: "The model is not offered on it.",
  fix: {
    advice: "Leave out service_tier, and plan capacity without Priority Tier.",
    steps: [{ do: "remove", path: "service_tier" }],
  },
});
