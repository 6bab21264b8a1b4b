import { traitsOf } from "@/lib/analysis/read/message-traits";
import { defineRefusalCheck } from "../refusal-check";
import { at } from "../rule";

export default defineRefusalCheck<{ path: string }>({
  title: "clear_at on a message with tool changes",
  checkName: "clear_at and tool changes",
  severity: "lint",
  refusal: /clear_at/,
  detect: ({ exchange }) => at(traitsOf(exchange.history).scopedToolChange),
  effect: "The API refuses that.",
  fix: ({ detail }) => ({
    advice: "Put the tool changes in a system-role message of their own, without clear_at.",
    steps: [{ do: "remove", path: `${detail.path}.clear_at` }],
  }),
});
