import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck({
  title: "Every tool is deferred",
  checkName: "Deferred tools",
  severity: "lint",
  refusal: /defer_loading|deferred/i,
  detect: ({ exchange: { tools } }) => tools.tools.length > 0 && tools.tools.every((tool) => tool.deferred) && { path: "tools" },
  effect: "The API needs at least one tool that is not deferred.",
  fix: {
    advice: "Leave at least one tool without defer_loading, from the first request on.",
    steps: [{ do: "remove", path: "tools.0.defer_loading" }],
  },
});
