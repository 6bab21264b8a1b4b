import { asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { Platform } from "./api-terms";
import { collectObjects, readEffortSetting } from "./blocks";
import { canonicalise } from "./canonical";
import type { ModelRules } from "./model-table";

/**
 * The rules of the API's prompt cache, which the analysis and the simulator both follow. `docs/cost.md` explains them.
 *
 * A prompt runs `tools`, `system`, `messages`. A marker (`cache_control`) writes an entry that holds the prompt from its start
 * through the marked block. A later request reads the longest live entry that one of its markers finds by looking back.
 */

export type CacheLifetime = "5m" | "1h";

/** Counted from the start of the last request that wrote or read the entry. */
export const LIFETIME_MS: Record<CacheLifetime, number> = { "5m": 5 * 60_000, "1h": 60 * 60_000 };

/** A marker searches this many positions for an entry: its own, and those before it. */
export const LOOK_BACK_POSITIONS = 20;

/** The top-level marker counts too. */
export const MAX_MARKERS = 4;

/** The lifetime that an object's own `cache_control` asks for. Null if it has none. */
export function readMarker({ cache_control: marker }: JsonObject): CacheLifetime | null {
  if (!isObject(marker)) return null;
  return marker.ttl === "1h" ? "1h" : "5m";
}

/** The marker among a block's objects (see `collectObjects`). A marker inside a tool result counts as the result's. */
export function findMarker(objects: JsonObject[]): CacheLifetime | null {
  const owner = objects.find((object) => isObject(object.cache_control));
  return owner ? readMarker(owner) : null;
}

/** A marker whose prefix has fewer tokens does nothing. Null if the model's minimum is not known. */
export function getCacheMinimum({ cacheMinimum, bedrockCacheMinimum }: ModelRules, platform: Platform): number | null {
  return (platform === "bedrock" ? bedrockCacheMinimum : null) ?? cacheMinimum;
}

/**
 * Whether a run of `tool_use` blocks, or of `tool_result` blocks, is one position for the look-back. Only the Claude API is
 * documented to count so. A gateway or an unlogged host is taken to lead there.
 */
export function joinsToolRuns(platform: Platform): boolean {
  return platform === "anthropic" || platform === "other" || platform === "unknown";
}

/** These tools are written into the system prompt, so switching one on or off keeps the cached tools. */
export function isRenderedInSystem(tool: JsonObject): boolean {
  return typeof tool.type === "string" && /^web_(?:search|fetch)_/.test(tool.type);
}

export const isImage = ({ type }: JsonObject): boolean => type === "image";
export const enablesCitations = ({ citations }: JsonObject): boolean => asObject(citations).enabled === true;

/** What any block of the messages can switch on for the whole prompt. */
export interface PromptContents {
  hasImages: boolean;
  hasCitations: boolean;
}

export function readPromptContents(messages: Json | undefined): PromptContents {
  const objects = collectObjects(messages);
  return { hasImages: objects.some(isImage), hasCitations: objects.some(enablesCitations) };
}

/** Texts that stand for the settings which the API writes into the prompt. A change in one loses every entry after its place. */
export interface CacheSettings {
  beforeSystem: string;
  beforeMessages: string;
}

/** Spelling out a default changes nothing. Some models put thinking and effort before the tools, which no table lists. */
export function describeCacheSettings(params: JsonObject, rules: ModelRules, contents: PromptContents): CacheSettings {
  const thinking = asObject(params.thinking);
  const { disable_parallel_tool_use: isSerial = false, ...toolChoice } = asObject(params.tool_choice ?? { type: "auto" });
  const beforeMessages: Json = [
    toolChoice,
    isSerial,
    contents.hasImages,
    thinking.type ?? (rules.legacy ? "disabled" : "adaptive"),
    thinking.budget_tokens ?? null,
    readEffortSetting(params) ?? rules.defaultEffort,
    asObject(params.output_config).format ?? params.output_format ?? null,
  ];
  return {
    beforeSystem: JSON.stringify([params.speed ?? "standard", contents.hasCitations]),
    beforeMessages: JSON.stringify(canonicalise(beforeMessages)),
  };
}

/** Whether the API accepts these settings with `max_tokens: 0`, which writes or renews the cache without output. */
export function canWarmCache(params: JsonObject): boolean {
  const { type: toolChoice } = asObject(params.tool_choice);
  const hasOutputFormat = Boolean(asObject(params.output_config).format ?? params.output_format);
  return asObject(params.thinking).type !== "enabled" && !hasOutputFormat && toolChoice !== "any" && toolChoice !== "tool";
}
