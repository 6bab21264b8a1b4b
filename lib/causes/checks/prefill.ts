import { asObject, isObject } from "@/lib/base/json";
import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck<{ path: string }>({
  title: "The request ends with a prefilled reply",
  checkName: "Prefill",
  severity: "lint",
  refusal: /prefill|must end with a user message/i,
  detect({ exchange: { kind, params, history }, askedRules }, { refused }) {
    if (history.message?.role !== "assistant") return null;
    const path = `messages.${history.length - 1}`;
    if (refused) return { path };
    // An assistant message is legitimately last when a reply is resumed, continued by a fallback or sent to be summarised, and
    // when a paused turn is continued. A paused turn has more than text.
    const continues = asObject(params.resumption).token || params.fallback_credit_token || isObject(params.compaction);
    const { blocks } = history.message;
    const onlyText = blocks.length > 0 && blocks.every((block) => block.kind === "content" && block.type === "text");
    return kind !== "count_tokens" && !continues && onlyText && askedRules.refuses.includes("prefill") && { path };
  },
  effect: "On this model, the API answers that with a 400.",
  fix: ({ detail }) => ({
    advice: "End the request with a user message. Ask for the format in an instruction, or use structured output.",
    steps: [{ do: "remove", path: detail.path }],
  }),
});
