import { defineCheck } from "../rule";

export default defineCheck<{ name: string }>({
  title: "Sampling parameters",
  severity: "lint",
  detect({ exchange: { params }, askedRules }) {
    // The default temperature is accepted when it is spelled out.
    const isSet = (name: string): boolean => typeof params[name] === "number" && (name === "top_k" || params[name] !== 1);
    const name = ["temperature", "top_p", "top_k"].find(isSet);
    return name && askedRules.refuses.includes("sampling") && { path: name, name };
  },
  say: ({ detail }) => `${detail.name} is set, which the model refuses`,
  fix: { advice: "Leave out temperature, top_p and top_k." },
});
