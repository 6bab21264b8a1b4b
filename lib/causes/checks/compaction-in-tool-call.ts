import { getTraits } from "@/lib/analysis/read/message-traits";
import { isObject } from "@/lib/base/json";
import { defineRefusalCheck } from "../refusal-check";
import { hitAt } from "../rule";

export default defineRefusalCheck({
  title: "Compaction was used in the middle of a tool call",
  checkName: "Compaction during tool calls",
  severity: "lint",
  refusal: /compact|tool_use/i,
  detect({ exchange: { params, history } }) {
    const { orphanResult, awaitsResult } = getTraits(history);
    const asksTooEarly = isObject(params.compaction) && awaitsResult;
    return hitAt(orphanResult ?? (asksTooEarly && `messages.${history.length - 1}`));
  },
  fix: { advice: "Compact only after every tool call has its result." },
});
