import { BUILT_IN_MODELS, LEGACY_RULES, type ModelRules, UNKNOWN_RULES } from "./model-table";
import type { Platform } from "./vocabulary";

const table = new Map<string, ModelRules>(Object.entries(BUILT_IN_MODELS));
const aliases = new Map<string, string>();

/** The built-in models that run the prefix check, which are the ones worth migrating to. */
export const TARGET_MODELS: string[] = Object.keys(BUILT_IN_MODELS).filter((id) => BUILT_IN_MODELS[id]?.check !== "none");

export function defineModel(id: string, rules: ModelRules): void {
  table.set(id, rules);
}

export function defineAlias(spelling: string, id: string): void {
  aliases.set(spelling, id);
}

/** Everything that a verdict or a price can depend on, for stamping derived data. */
export function modelTableText(): string {
  return JSON.stringify([[...table], [...aliases]]);
}

export function knownModels(): string[] {
  return [...table.keys()];
}

/** One id for a model's spellings on Bedrock, Vertex and gateways. Other names stay as they are. */
export function plainModelId(spelling: string): string {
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

function listedRules(id: string | null): ModelRules | undefined {
  if (id === null) return undefined;
  return table.get(id) ?? (/^claude-[23]-/.test(id) ? LEGACY_RULES : undefined);
}

export function isKnownModel(id: string | null): boolean {
  return listedRules(id) !== undefined;
}

export function rulesOf(id: string | null): ModelRules {
  return listedRules(id) ?? UNKNOWN_RULES;
}

export function runsCheck(id: string | null): boolean {
  return rulesOf(id).check !== "none";
}

/** No drop is predicted where the table lacks either model. */
export function canRead(reader: string | null, producer: string | null): boolean {
  const readerRules = listedRules(reader);
  const producerRules = listedRules(producer);
  if (!readerRules || !producerRules || producer === null) return true;
  return reader === producer || producerRules.legacy || readerRules.reads.includes(producer);
}

export function platformOf(url: string | null, modelSpelling: string | null): Platform {
  const host = url !== null && URL.canParse(url) ? new URL(url).hostname : null;
  if (host === "api.anthropic.com") return "anthropic";
  if (host?.startsWith("bedrock") || modelSpelling?.includes("anthropic.claude")) return "bedrock";
  if (host?.endsWith("googleapis.com") || modelSpelling?.includes("@")) return "vertex";
  if (host?.endsWith(".azure.com")) return "foundry";
  return host ? "other" : "unknown";
}
