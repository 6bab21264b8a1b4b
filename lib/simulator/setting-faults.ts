import { asArray, asObject, isObject, type JsonObject } from "@/lib/base/json";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { getMessages, readEffortSetting } from "@/lib/model/blocks";
import type { ModelRules, RefusedSetting } from "@/lib/model/model-table";
import { canUseBlockBinding, getModelRules, type ModelTable, toPlainModelId } from "@/lib/model/models";
import { isSamplingRemoved, listNonDefaultSamplingParams, listSamplingParams } from "@/lib/model/sampling";
import { findContextEdit } from "./context-edits";
import { getContentBlocks, isToolChange } from "./conversation";
import { SimulatedApiError } from "./refusal";
import type { ResolvedRequest } from "./signatures";

/** Refuses the parameters that the API refuses: on this model or API version, without their beta header, or in combination. */

/** The API's error message if the rule is broken, and otherwise a falsy value. The first message in a list is the one thrown. */
type Fault = string | false | undefined;

const NOT_PERMITTED = "Extra inputs are not permitted";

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
    sampling: sampled && `\`${sampled}\` is not supported for this model.`,
    priority_tier: body.service_tier === "priority" && "service_tier: 'priority' is not supported for this model.",
  };
  return refuses.map((setting) => faults[setting]);
}

function findSystemMessageFaults(body: JsonObject, rules: ModelRules, lacksBeta: (...headers: string[]) => boolean): Fault[] {
  return getMessages(body).flatMap((message, index) => {
    if (message.role !== "system") return [];
    const changes = getContentBlocks(message).filter(isToolChange);
    const unknownTag = (tag: unknown): string => `messages.${index}: Input tag '${tag}' does not match any of the expected tags`;
    return [
      !rules.systemMessages && `messages.${index}: role 'system' is not supported on this model.`,
      Boolean(message.clear_at) && lacksBeta(BETAS.clearAt) && `messages.${index}.clear_at: ${NOT_PERMITTED}`,
      Boolean(message.clear_at) && changes.length > 0 && `messages.${index}: a message with clear_at cannot change tools.`,
      isObject(message.output_config) &&
        (rules.perMessageEffort === "none" || lacksBeta(BETAS.perMessageEffort, BETAS.perTurnControl)) &&
        `messages.${index}.output_config: ${NOT_PERMITTED}`,
      changes.some(({ tool }) => asObject(tool).type === "tool_definition") &&
        lacksBeta(BETAS.inlineTools) &&
        unknownTag("tool_definition"),
      changes.length > 0 && lacksBeta(BETAS.toolChanges, BETAS.inlineTools) && unknownTag(changes[0]?.type),
    ];
  });
}

function findFallbackFaults({ fallbacks }: JsonObject, { fallbackTargets }: ModelRules, models: ModelTable): Fault[] {
  return asArray(fallbacks).map((entry, index) => {
    const model = toPlainModelId(models, String(asObject(entry).model));
    return (
      fallbackTargets?.includes(model) === false && `fallbacks.${index}: ${model} is not an allowed fallback for this model.`
    );
  });
}

export function checkVersion(body: JsonObject, version: string | undefined): void {
  const [removed] = isSamplingRemoved(version) ? listSamplingParams(body) : [];
  if (removed) throw new SimulatedApiError(`${removed}: ${NOT_PERMITTED}`);
}

export function checkSettings({ body, betas, model }: ResolvedRequest, models: ModelTable): void {
  const rules = getModelRules(models, model);
  const lacksBeta = (...headers: string[]): boolean => !headers.some((header) => hasBeta(betas, header));
  const thinking = asObject(body.thinking);
  const tools = asArray(body.tools).map(asObject);
  const summarises = isObject(body.compaction);
  const holdsSummary = getMessages(body).some((message) =>
    getContentBlocks(message).some(({ type, signature }) => type === "compaction" && signature),
  );
  const fault = [
    ...findModelFaults(body, rules),
    ...findSystemMessageFaults(body, rules, lacksBeta),
    isObject(thinking.block_binding) &&
      (lacksBeta(BETAS.bindingControls) || !canUseBlockBinding(thinking.type, rules)) &&
      `thinking.${thinking.type ?? "adaptive"}.block_binding: ${NOT_PERMITTED}`,
    thinking.display === "updates" && lacksBeta(BETAS.displayUpdates) && "thinking.display: 'updates' needs its beta header.",
    isObject(body.thread) && lacksBeta(BETAS.threads) && `thread: ${NOT_PERMITTED}`,
    Boolean(body.fallbacks) && lacksBeta(BETAS.fallback, BETAS.fallbackList) && `fallbacks: ${NOT_PERMITTED}`,
    ...findFallbackFaults(body, rules, models),
    findContextEdit(body, "clear_") && lacksBeta(BETAS.contextEditing) && `context_management: ${NOT_PERMITTED}`,
    findContextEdit(body, "compact_") &&
      (!rules.onDemandCompaction || lacksBeta(BETAS.thresholdCompaction)) &&
      `context_management: ${NOT_PERMITTED}`,
    (summarises || holdsSummary) &&
      (!rules.onDemandCompaction || lacksBeta(BETAS.onDemandCompaction)) &&
      `compaction: ${NOT_PERMITTED}`,
    summarises &&
      Boolean(body.context_management || body.stop_sequences || asObject(body.output_config).format || isToolForced(body)) &&
      "compaction: not allowed with context_management, stop_sequences, output_config.format or a tool_choice that requires a call.",
    tools.length > 0 && tools.every((tool) => tool.defer_loading) && "At least one tool must have defer_loading=false.",
  ].find(Boolean);
  if (fault) throw new SimulatedApiError(fault);
}
