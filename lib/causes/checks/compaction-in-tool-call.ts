import { traitsOf } from "@/lib/analysis/read/message-traits";
import { isObject } from "@/lib/base/json";
import { defineRefusalCheck } from "../refusal-check";
import { at } from "../rule";

export default defineRefusalCheck({
  title: "Compaction in the middle of a tool call",
  checkName: "Compaction during tool calls",
  severity: "lint",
  refusal: /compact|tool_use/i,
  detect({ exchange: { params, history } }) {
    const { orphanResult, awaitsResult } = traitsOf(history);
    return at(orphanResult ?? (isObject(params.compaction) && awaitsResult && `messages.${history.length - 1}`));
  },
  fix: { advice: "Compact only after every tool call has its result." },
});
