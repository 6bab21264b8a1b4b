import { getTraits } from "@/lib/analysis/read/message-traits";
import { defineRefusalCheck } from "../refusal-check";
import { hitAt } from "../rule";

export default defineRefusalCheck<{ path: string }>({
  title: "A message with tool changes has clear_at",
  checkName: "clear_at and tool changes",
  severity: "lint",
  refusal: /clear_at/,
  detect: ({ exchange }) => hitAt(getTraits(exchange.history).scopedToolChange),
  effect: "The API refuses that combination.",
  fix: ({ detail }) => ({
    advice: "Put the tool changes in a system-role message of their own, without clear_at.",
    steps: [{ do: "remove", path: `${detail.path}.clear_at` }],
  }),
});
