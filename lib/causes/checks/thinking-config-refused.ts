import { asObject, type JsonObject } from "@/lib/base/json";
import { readEffortSetting } from "@/lib/model/blocks";
import type { RefusedSetting } from "@/lib/model/model-table";
import { defineRefusalCheck } from "../refusal-check";

const SETTING_BY_TYPE = new Map<unknown, RefusedSetting>([
  ["disabled", "thinking_disabled"],
  ["enabled", "thinking_budget"],
  ["between_tools", "thinking_between_tools"],
]);

export default defineRefusalCheck<{ type: string; onlyAtEffort: boolean }>({
  title: "An unsupported thinking setting was used",
  checkName: "Thinking settings",
  severity: "lint",
  refusal: /thinking.*(enabled|disabled|between_tools).*(not (be )?(supported|allowed|available)|effort)|effort.*thinking/i,
  detect({ exchange, askedRules: { refuses }, effort, hypothetical }, { refused }) {
    const { type } = asObject(exchange.params.thinking);
    const setting = SETTING_BY_TYPE.get(type);
    if (!setting) return null;
    const found = { path: "thinking.type", type: String(type), onlyAtEffort: false };
    if (refuses.includes(setting)) return found;
    const tooHigh = type !== "enabled" && (effort === "xhigh" || effort === "max");
    if (tooHigh && refuses.includes("thinking_off_above_high")) return { ...found, onlyAtEffort: true };
    return refused && !hypothetical && found;
  },
  say: ({ detail, request }) =>
    `Thinking is set to "${detail.type}", which the model refuses${detail.onlyAtEffort ? ` at ${request.effort} effort` : ""}`,
  sayAccepted: ({ detail, request }) =>
    `Thinking is set to "${detail.type}" ${detail.onlyAtEffort ? `at ${request.effort} effort` : "on this model"}`,
  fix({ exchange: { params }, detail: { type, onlyAtEffort } }) {
    const setEffort = (effort: string): JsonObject => ({ output_config: { ...asObject(params.output_config), effort } });
    if (onlyAtEffort)
      return {
        advice: "Lower the effort to high or below, or use adaptive thinking.",
        steps: [{ do: "set", fields: setEffort("high") }],
      };
    const { budget_tokens, ...rest } = asObject(params.thinking);
    // A client that turned thinking off wants little of it, so lower the effort, unless the client already sets one.
    const lowEffort = type !== "enabled" && readEffortSetting(params) === null ? setEffort("low") : {};
    return {
      advice: "Use adaptive thinking, and set how much with effort.",
      steps: [{ do: "set", fields: { thinking: { ...rest, type: "adaptive" }, ...lowEffort } }],
    };
  },
});
