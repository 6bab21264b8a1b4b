import { asArray, asObject, asString, isObject, type JsonObject } from "@/lib/base/json";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { getMessages, readEffortSetting } from "@/lib/model/blocks";
import type { ModelRules, RefusedSetting } from "@/lib/model/model-table";
import { canUseBlockBinding, getModelRules, type ModelTable, toPlainModelId } from "@/lib/model/models";
import { isSamplingRemoved, listNonDefaultSamplingParams, listSamplingParams } from "@/lib/model/sampling";
import { getContentBlocks } from "./conversation";
import { type Fault, NOT_PERMITTED, SimulatedApiError, throwFirstFault } from "./refusal";
import type { ResolvedRequest } from "./signatures";

/** Refuses the parameters that the API refuses: on this model or API version, or in combination. */

const isToolForced = ({ tool_choice }: JsonObject): boolean => ["any", "tool"].includes(String(asObject(tool_choice).type));

function findModelFaults(body: JsonObject, { refuses }: ModelRules): Fault[] {
  const { type } = asObject(body.thinking);
  const last = getMessages(body).at(-1);
  const refuseThinkingType = (wanted: string): Fault =>
    type === wanted && `"thinking.type.${wanted}" is not supported for this model.`;
  const [sampled] = listNonDefaultSamplingParams(body);
  const faults: Record<RefusedSetting, Fault> = {
    forced_tool_choice: isToolForced(body) && 'tool_choice: type "tool" and "any" are not supported for this model.',
    thinking_disabled: refuseThinkingType("disabled"),
    thinking_budget: refuseThinkingType("enabled"),
    thinking_between_tools: refuseThinkingType("between_tools"),
    thinking_off_above_high:
      (type === "disabled" || type === "between_tools") &&
      ["xhigh", "max"].includes(String(readEffortSetting(body))) &&
      `"thinking.type.${type}" is not supported at this effort.`,
    prefill:
      last?.role === "assistant" &&
      body.max_tokens !== undefined &&
      !body.compaction &&
      !asObject(body.resumption).token &&
      !body.fallback_credit_token &&
      getContentBlocks(last).every((block) => block.type === "text") &&
      "This model does not support assistant message prefill. The conversation must end with a user message.",
    sampling: sampled && `\`${sampled}\` is deprecated for this model.`,
    priority_tier: body.service_tier === "priority" && "service_tier: 'priority' is not supported for this model.",
  };
  return refuses.map((setting) => faults[setting]);
}

/** A `thinking` without a `type` is adaptive. The AI SDK sends that when it is given only a block binding or a display. */
function findThinkingFaults({ body, betas }: ResolvedRequest, rules: ModelRules): Fault[] {
  const { type, display, block_binding: binding } = asObject(body.thinking);
  const path = `thinking.${type ?? "adaptive"}`;
  const behavior = asObject(binding).prefix_mismatch_behavior ?? "error";
  return [
    isObject(binding) &&
      (!hasBeta(betas, BETAS.bindingControls) || !canUseBlockBinding(type, rules)) &&
      `${path}.block_binding: ${NOT_PERMITTED}`,
    behavior !== "error" &&
      behavior !== "drop_block" &&
      `${path}.block_binding.prefix_mismatch_behavior: Input should be 'error' or 'drop_block'`,
    Boolean(display) && type === "disabled" && `${path}.display: ${NOT_PERMITTED}`,
    display === "updates" && !hasBeta(betas, BETAS.displayUpdates) && "thinking.display: 'updates' needs its beta header.",
  ];
}

function findFallbackFaults({ fallbacks }: JsonObject, { fallbackTargets }: ModelRules, models: ModelTable): Fault[] {
  return asArray(fallbacks).map((entry, index) => {
    const model = toPlainModelId(models, String(asObject(entry).model ?? entry));
    return (
      fallbackTargets?.includes(model) === false && `fallbacks.${index}: ${model} is not an allowed fallback for this model.`
    );
  });
}

export function checkVersion(body: JsonObject, version: string | undefined): void {
  const [removed] = isSamplingRemoved(asString(body.anthropic_version) ?? version) ? listSamplingParams(body) : [];
  if (removed) throw new SimulatedApiError(`${removed}: ${NOT_PERMITTED}`);
}

export function checkSettings(request: ResolvedRequest, models: ModelTable): void {
  const { body, model } = request;
  const rules = getModelRules(models, model);
  const shapesReply = Boolean(asObject(body.output_config).format) || isToolForced(body);
  throwFirstFault([
    ...findModelFaults(body, rules),
    ...findThinkingFaults(request, rules),
    ...findFallbackFaults(body, rules, models),
    isObject(body.compaction) &&
      (shapesReply || Boolean(body.context_management || body.stop_sequences)) &&
      "compaction: not allowed with context_management, stop_sequences, output_config.format or a tool_choice that requires a call.",
    body.max_tokens === 0 &&
      (shapesReply || body.stream === true || asObject(body.thinking).type === "enabled") &&
      "max_tokens: 0 is not allowed with stream, a thinking budget, output_config.format or a tool_choice that requires a call.",
  ]);
}
