import { asObject, isObject, type JsonObject } from "@/lib/base/json";
import type { Platform } from "@/lib/model/api-terms";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { getMessages } from "@/lib/model/blocks";
import type { ModelRules } from "@/lib/model/model-table";
import { findContextEdit } from "./context-edits";
import { getContentBlocks, hasSignedSummary, isToolChange } from "./conversation";
import { type Fault, NOT_PERMITTED, throwFirstFault } from "./refusal";

/** Refuses a feature that the model or the platform lacks, or that is sent without its beta header. */

/** Everything outside a request's body that decides which features it can use. */
export interface Availability {
  rules: ModelRules;
  betas: string[];
  platform: Platform;
  isConverse: boolean;
}

const lacksBeta = ({ betas }: Availability, ...headers: string[]): boolean => !headers.some((header) => hasBeta(betas, header));
const isOn = ({ platform }: Availability, ...platforms: Platform[]): boolean => platforms.includes(platform);

function canSetEffortInMessage({ thinking }: JsonObject, availability: Availability): boolean {
  const { perMessageEffort, bindingNeedsAdaptive } = availability.rules;
  if (perMessageEffort === "none" || (perMessageEffort === "not_on_bedrock" && isOn(availability, "bedrock"))) return false;
  return !bindingNeedsAdaptive || (asObject(thinking).type ?? "adaptive") === "adaptive";
}

function findSystemMessageFaults(body: JsonObject, availability: Availability): Fault[] {
  return getMessages(body).flatMap((message, index) => {
    if (message.role !== "system") return [];
    const path = `messages.${index}`;
    const changes = getContentBlocks(message).filter(isToolChange);
    const definesTool = changes.some(({ tool }) => asObject(tool).type === "tool_definition");
    const setsEffort = isObject(message.output_config);
    const refuseTag = (tag: unknown): string =>
      `${path}: Input tag '${tag}' found using 'type' does not match any of the expected tags`;
    return [
      availability.isConverse && `${path}: role 'system' is not supported by the Converse API.`,
      !availability.rules.systemMessages && `${path}: role 'system' is not supported on this model.`,
      Boolean(message.clear_at) && lacksBeta(availability, BETAS.clearAt) && `${path}.clear_at: ${NOT_PERMITTED}`,
      setsEffort &&
        !canSetEffortInMessage(body, availability) &&
        `${path}: output_config.effort requires a model that supports per-turn effort.`,
      setsEffort &&
        lacksBeta(availability, BETAS.perMessageEffort, BETAS.perTurnControl) &&
        `${path}.output_config: ${NOT_PERMITTED}`,
      definesTool &&
        (isOn(availability, "bedrock", "vertex") || lacksBeta(availability, BETAS.inlineTools)) &&
        refuseTag("tool_definition"),
      changes.length > 0 && lacksBeta(availability, BETAS.toolChanges, BETAS.inlineTools) && refuseTag(changes[0]?.type),
    ];
  });
}

/** The API does not know the field of a feature that is unavailable. Returns such fields of a request, at its top level. */
function listUnknownFields(body: JsonObject, availability: Availability): string[] {
  const { rules, isConverse } = availability;
  const lacks = (...headers: string[]): boolean => lacksBeta(availability, ...headers);
  // Of Bedrock's two endpoints only bedrock-runtime lacks automatic caching, and only it has the version in the body.
  const isBedrockRuntime = isConverse || (isOn(availability, "bedrock") && body.anthropic_version !== undefined);
  const fallbackHeaders = Array.isArray(body.fallbacks) ? [BETAS.fallback, BETAS.fallbackList] : [BETAS.fallback];
  const isUnknown = {
    thread: isObject(body.thread) && (isOn(availability, "bedrock", "vertex") || lacks(BETAS.threads)),
    fallbacks: Boolean(body.fallbacks) && (isOn(availability, "bedrock", "vertex", "foundry") || lacks(...fallbackHeaders)),
    context_management:
      (findContextEdit(body, "clear_") && lacks(BETAS.contextEditing)) ||
      (findContextEdit(body, "compact_") && (!rules.onDemandCompaction || lacks(BETAS.thresholdCompaction))),
    compaction:
      (isObject(body.compaction) || hasSignedSummary(body)) &&
      (!rules.onDemandCompaction || isOn(availability, "bedrock") || lacks(BETAS.onDemandCompaction)),
    cache_control: isObject(body.cache_control) && isBedrockRuntime,
  };
  return Object.entries(isUnknown).flatMap(([field, unknown]) => (unknown ? field : []));
}

export function checkFeatures(body: JsonObject, availability: Availability): void {
  throwFirstFault([
    ...findSystemMessageFaults(body, availability),
    ...listUnknownFields(body, availability).map((field) => `${field}: ${NOT_PERMITTED}`),
  ]);
}
