import type { JsonObject } from "@/lib/model/json";
import { defineCheck } from "../rule";

/** The default is accepted when it is spelled out. */
const setIn = (params: JsonObject): string[] =>
  ["temperature", "top_p", "top_k"].filter(
    (name) => typeof params[name] === "number" && (name === "top_k" || params[name] !== 1),
  );

export default defineCheck<{ name: string }>({
  title: "Sampling parameters",
  severity: "lint",
  refusal: /temperature|top_p|top_k|sampling/i,
  detect({ exchange: { params }, askedRules }, { refused }) {
    const [name] = setIn(params);
    return name && (askedRules.refuses.includes("sampling") || refused) && { path: name, name };
  },
  say: ({ detail }) => `${detail.name} is set, which the model refuses`,
  fix: ({ exchange }) => ({
    advice: "Leave out temperature, top_p and top_k.",
    steps: setIn(exchange.params).map((path) => ({ do: "remove", path })),
  }),
});
