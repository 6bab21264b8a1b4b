import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck({
  title: "The request uses Priority Tier",
  checkName: "Service tier",
  severity: "lint",
  refusal: /service_tier|priority/i,
  detect({ exchange: { params, usage }, askedRules }, { refused }) {
    const asked = params.service_tier === "priority";
    const isUnsupported = (asked || usage?.priority) && askedRules.refuses.includes("priority_tier");
    // If only `usage` shows the tier, the request did not ask for it, and so would not be refused.
    return ((asked && refused) || isUnsupported) && { path: "service_tier", tolerated: !asked };
  },
  effect: "This model is not offered on Priority Tier.",
  fix: {
    advice: "Leave out service_tier, and plan capacity without Priority Tier.",
    steps: [{ do: "remove", path: "service_tier" }],
  },
});
