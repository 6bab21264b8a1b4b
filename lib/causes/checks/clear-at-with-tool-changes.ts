import { traitsOf } from "@/lib/analysis/read/message-traits";
import { at, defineCheck } from "../rule";

export default defineCheck({
  title: "clear_at on a message with tool changes",
  severity: "lint",
  detect: ({ exchange }) => at(traitsOf(exchange.history).scopedToolChange),
  effect: "The API refuses that.",
  fix: { advice: "Put the tool changes in a system-role message of their own, without clear_at." },
});
