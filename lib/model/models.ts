import type { Platform } from "./api-terms";
import { BUILT_IN_RULES, LEGACY_RULES, type ModelRules, UNKNOWN_RULES } from "./model-table";

/** The known models, with their rules and prices. The table is plain data, so it can be sent to a worker thread. */
export interface ModelTable {
  readonly rules: ReadonlyMap<string, ModelRules>;
  /** Maps an operator's own name for a model, such as a gateway's alias, to the model's id. */
  readonly aliases: ReadonlyMap<string, string>;
}

export const BUILT_IN_MODELS: ModelTable = { rules: new Map(Object.entries(BUILT_IN_RULES)), aliases: new Map() };

const FAST_SUFFIX = /-fast$/;

/** Like `toPlainModelId`, but keeps a `-fast` suffix. */
function normaliseSpelling({ aliases }: ModelTable, spelling: string): string {
  const alias = aliases.get(spelling);
  if (alias) return alias;
  const name = /claude-[a-z0-9.-]{1,80}/.exec(spelling.toLowerCase())?.[0];
  if (!name) return spelling;
  return name
    .replaceAll(".", "-")
    .replace(/(-\d{8})?(-v\d+)?(-latest)?$/, "")
    .replace(/^claude-([4-9](?:-\d)?)-([a-z]+)$/, "claude-$2-$1")
    .replace(/(-\d)-0$/, "$1");
}

/**
 * Foundry selects fast mode by a suffix, as in `claude-fable-5-2-fast`. An id that has its own table entry is taken literally.
 */
export function isFastModeId(models: ModelTable, spelling: string): boolean {
  const id = normaliseSpelling(models, spelling);
  return !models.rules.has(id) && models.rules.has(id.replace(FAST_SUFFIX, ""));
}

/**
 * Reduces the names that Bedrock, Vertex, Foundry and gateways use for a model to one id:
 * "us.anthropic.claude-opus-4-1-20250805-v1:0" becomes "claude-opus-4-1". A name that is not Claude's is returned unchanged.
 */
export function toPlainModelId(models: ModelTable, spelling: string): string {
  const id = normaliseSpelling(models, spelling);
  return FAST_SUFFIX.test(id) && isFastModeId(models, spelling) ? id.replace(FAST_SUFFIX, "") : id;
}

/** Looks up a plain model id. Claude 2 and 3 get `LEGACY_RULES`, and any other model that the table lacks `UNKNOWN_RULES`. */
export function getModelRules({ rules }: ModelTable, id: string | null): ModelRules {
  if (id === null) return UNKNOWN_RULES;
  return rules.get(id) ?? (/^claude-[23]-/.test(id) ? LEGACY_RULES : UNKNOWN_RULES);
}

export const isKnownModel = (rules: ModelRules): boolean => rules !== UNKNOWN_RULES;

/** Whether the model verifies a replayed thinking block against the prefix that the block was signed for. */
export const hasPrefixCheck = ({ check }: ModelRules): boolean => check !== "none";

/** The models to offer as a migration target. Only a model that verifies prefixes can turn an edit into a break. */
export function listTargetModels({ rules }: ModelTable): string[] {
  return [...rules].flatMap(([id, modelRules]) => (hasPrefixCheck(modelRules) ? id : []));
}

/**
 * Returns the model id for a `--target` value such as "opus-5-5". An unknown name throws: a misspelt target would be judged by
 * `UNKNOWN_RULES`, and a CI run could pass without testing the model that was meant.
 */
export function resolveTargetModel(spelling: string, models: ModelTable): string {
  const ids = [spelling, `claude-${spelling}`].map((name) => toPlainModelId(models, name));
  const id = ids.find((name) => isKnownModel(getModelRules(models, name)));
  if (id) return id;
  throw new Error(
    `the target ${spelling} is not in the model table. Choose from ${[...models.rules.keys()].join(", ")}, or add it with PREFIXSCOPE_MODELS.`,
  );
}

/**
 * Whether the model `reader` can read thinking blocks that `producer` wrote. True if either model is unknown, so no drop is
 * predicted.
 */
export function canRead(models: ModelTable, reader: string | null, producer: string | null): boolean {
  const readerRules = getModelRules(models, reader);
  const producerRules = getModelRules(models, producer);
  if (!isKnownModel(readerRules) || !isKnownModel(producerRules) || producer === null) return true;
  return reader === producer || producerRules.legacy || readerRules.reads.includes(producer);
}

export function detectPlatform(url: string | null, modelSpelling: string | null): Platform {
  const host = url !== null && URL.canParse(url) ? new URL(url).hostname : null;
  // Anthropic runs claude.googleapis.com itself, with the features of the Claude API. Vertex is Google's own service.
  if (host === "api.anthropic.com" || host === "claude.googleapis.com") return "anthropic";
  if (host?.startsWith("bedrock") || modelSpelling?.includes("anthropic.claude")) return "bedrock";
  if (host?.endsWith("googleapis.com") || modelSpelling?.includes("@")) return "vertex";
  if (host?.endsWith(".azure.com")) return "foundry";
  return host ? "other" : "unknown";
}

/**
 * Whether the model is another vendor's. An unknown name can be a gateway's alias for Claude, so it must also name no Claude
 * family.
 */
export function isOtherVendorModel(id: string | null, rules: ModelRules): boolean {
  return id !== null && !isKnownModel(rules) && !/claude|opus|sonnet|haiku|fable|mythos/i.test(id);
}

/** Whether the model accepts `block_binding` with this `thinking.type`. A missing type means "adaptive". */
export function canUseBlockBinding(thinkingType: unknown, { bindingNeedsAdaptive }: ModelRules): boolean {
  return (thinkingType ?? "adaptive") === "adaptive" || (thinkingType === "enabled" && !bindingNeedsAdaptive);
}
