import { isObject } from "@/lib/model/json";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "Prefilled reply",
  severity: "lint",
  detect({ exchange: { kind, params, history }, askedRules }) {
    if (kind === "count_tokens" || isObject(params.compaction) || history.message?.role !== "assistant") return null;
    // A paused server-tool turn or a summary is sent back as the last message too, and is no prefill.
    const { blocks } = history.message;
    const onlyText = blocks.length > 0 && blocks.every((block) => block.kind === "content" && block.type === "text");
    return onlyText && askedRules.refuses.includes("prefill") && { path: `messages.${history.length - 1}` };
  },
  effect: "The model answers that with a 400.",
  fix: { advice: "End the request with a user message. Ask for the format in an instruction, or use structured output." },
});
