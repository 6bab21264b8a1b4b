import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { asArray, asObject, asString, isObject } from "@/lib/base/json";
import { wasConverse } from "@/lib/log/format-traits";
import { BETAS } from "@/lib/model/betas";
import { explainLostBetas, identifyClient } from "./client";

/**
 * The API features that only some models, platforms or beta headers allow. Checks use this table to report a feature that a
 * request cannot use, and fixes use it so that they never recommend one. Fixes also avoid what the client's library would undo.
 */

export interface Feature {
  name: string;
  /** Matches an API error that is about this feature. */
  errorPattern: RegExp;
  /** The beta headers that enable the feature. Any one is enough, and a fix recommends the first. */
  headers: string[];
  /** The path at which the request uses the feature, if it does. */
  findUse(exchange: Exchange): string | false | undefined;
  /** Why the request cannot use the feature, as the end of "… is not available": "on this model". False if it can. */
  findObstacle(request: AnalysedRequest): string | false;
}

export const ON_MODEL = "on this model";
const ON_PLATFORM = "on this platform";
const IN_CONVERSE = "in the Converse API";
const IN_BATCH = "in a batch";
const IN_THREAD = "in a message thread";

function findSystemMessageObstacle({ askedRules, exchange }: AnalysedRequest): string | false {
  if (wasConverse(exchange)) return IN_CONVERSE;
  return !askedRules.systemMessages && ON_MODEL;
}

const findThreadObstacle = ({ exchange }: AnalysedRequest): string | false => isObject(exchange.params.thread) && IN_THREAD;

function findContextEdit({ params }: Exchange, typePrefix: string): string | false {
  const edits = asArray(asObject(params.context_management).edits);
  return edits.some((edit) => asString(asObject(edit).type)?.startsWith(typePrefix)) && "context_management";
}

function findFallbackObstacle({ exchange: { platform, logged }, askedRules }: AnalysedRequest): string | false {
  if (logged.endpoint === "batch") return IN_BATCH;
  if (["bedrock", "vertex", "foundry"].includes(platform)) return ON_PLATFORM;
  return askedRules.fallbackTargets?.length === 0 && ON_MODEL;
}

export const FEATURES = {
  perMessageEffort: {
    name: "A per-message effort",
    errorPattern: /output_config|per-turn effort/,
    headers: [BETAS.perMessageEffort, BETAS.perTurnControl],
    findUse: ({ history }) => getTraits(history).perMessageEffort,
    findObstacle({ askedRules: { perMessageEffort, bindingNeedsAdaptive }, exchange }) {
      const { platform, params } = exchange;
      if (wasConverse(exchange)) return IN_CONVERSE;
      if (perMessageEffort === "none") return ON_MODEL;
      if (perMessageEffort === "not_on_bedrock" && platform === "bedrock") return ON_PLATFORM;
      return bindingNeedsAdaptive && (asObject(params.thinking).type ?? "adaptive") !== "adaptive" && "without adaptive thinking";
    },
  },
  inlineTools: {
    name: "An inline tool definition",
    errorPattern: /tool_definition/,
    headers: [BETAS.inlineTools],
    findUse: ({ history }) => getTraits(history).inlineTool,
    findObstacle: (request) =>
      findSystemMessageObstacle(request) || (["bedrock", "vertex"].includes(request.exchange.platform) && ON_PLATFORM),
  },
  toolChanges: {
    name: "A tool change in a message",
    errorPattern: /tool_addition|tool_removal/,
    headers: [BETAS.toolChanges, BETAS.inlineTools],
    findUse: ({ history }) => getTraits(history).toolChange,
    findObstacle: findSystemMessageObstacle,
  },
  turnScoped: {
    name: "A turn-scoped message",
    errorPattern: /clear_at/,
    headers: [BETAS.clearAt],
    findUse: ({ history }) => getTraits(history).turnScoped,
    findObstacle: findSystemMessageObstacle,
  },
  systemMessages: {
    name: "A system-role message",
    errorPattern: /role.{0,3}system.{0,30}not supported|Unexpected role/i,
    headers: [],
    findUse: ({ history }) => getTraits(history).systemMessage,
    findObstacle: findSystemMessageObstacle,
  },
  onDemandCompaction: {
    name: "On-demand compaction",
    errorPattern: /compaction/,
    headers: [BETAS.onDemandCompaction],
    findUse: ({ params, history }) => (isObject(params.compaction) ? "compaction" : getTraits(history).signedCompaction),
    findObstacle(request) {
      const { platform, params } = request.exchange;
      if (!request.askedRules.onDemandCompaction) return ON_MODEL;
      if (platform === "bedrock") return ON_PLATFORM;
      if (isObject(params.compaction) && isObject(params.context_management)) return "together with context_management";
      return findThreadObstacle(request);
    },
  },
  thresholdCompaction: {
    name: "Compaction at a threshold",
    errorPattern: /context_management/,
    headers: [BETAS.thresholdCompaction],
    findUse: (exchange) => findContextEdit(exchange, "compact_"),
    // The same models support both kinds of compaction, but this kind is on every platform.
    findObstacle(request) {
      if (!request.askedRules.onDemandCompaction) return ON_MODEL;
      return wasConverse(request.exchange) ? IN_CONVERSE : findThreadObstacle(request);
    },
  },
  contextEditing: {
    name: "Context editing",
    errorPattern: /context_management/,
    headers: [BETAS.contextEditing],
    findUse: (exchange) => findContextEdit(exchange, "clear_"),
    findObstacle: findThreadObstacle,
  },
  defaultFallback: {
    name: "A server-side fallback",
    errorPattern: /fallbacks/,
    headers: [BETAS.fallback],
    findUse: ({ params }) => typeof params.fallbacks === "string" && "fallbacks",
    findObstacle: findFallbackObstacle,
  },
  namedFallbacks: {
    name: "A server-side fallback",
    errorPattern: /fallbacks/,
    headers: [BETAS.fallback, BETAS.fallbackList],
    findUse: ({ params }) => Array.isArray(params.fallbacks) && "fallbacks",
    findObstacle: findFallbackObstacle,
  },
  displayUpdates: {
    name: "Progress updates",
    errorPattern: /display/,
    headers: [BETAS.displayUpdates],
    findUse: ({ params }) => asObject(params.thinking).display === "updates" && "thinking.display",
    findObstacle: () => false,
  },
  threads: {
    name: "A message thread",
    errorPattern: /thread/,
    headers: [BETAS.threads],
    findUse: ({ params }) => isObject(params.thread) && "thread",
    findObstacle: ({ exchange: { platform, logged } }) =>
      logged.endpoint === "batch" ? IN_BATCH : ["bedrock", "vertex"].includes(platform) && ON_PLATFORM,
  },
} satisfies Record<string, Feature>;

export const ALL_FEATURES: Feature[] = Object.values(FEATURES);

type FeatureName = keyof typeof FEATURES;

/** Whether the API takes the feature in this request. A fix asks `canRecommend` instead. */
export function canUse(feature: FeatureName, request: AnalysedRequest): boolean {
  const { findObstacle }: Feature = FEATURES[feature];
  return !findObstacle(request);
}

const MOVED_IN_CHAT_SHAPE = "a gateway may move a later system message into the system prompt";
const NOT_IN_CHAT_SHAPE = "OpenAI's chat shape has no field for that";

const IN_SYSTEM_MESSAGE: FeatureName[] = ["systemMessages", "turnScoped", "toolChanges", "inlineTools", "perMessageEffort"];

/** A clause that says how the client's library would undo the feature: "LiteLLM drops …". False if it is not known to. */
export function explainLibraryLoss(feature: FeatureName, { exchange }: AnalysedRequest): string | false {
  const { quirks, dialect } = identifyClient(exchange);
  if (dialect.isChat) return feature === "systemMessages" ? MOVED_IN_CHAT_SHAPE : NOT_IN_CHAT_SHAPE;
  const { losesSystemMessages = false } = quirks;
  return (IN_SYSTEM_MESSAGE.includes(feature) && losesSystemMessages) || explainLostBetas(exchange, FEATURES[feature].headers);
}

/** Whether the API takes the feature in this request, and the client's library lets it through. */
export function canRecommend(feature: FeatureName, request: AnalysedRequest): boolean {
  return canUse(feature, request) && !explainLibraryLoss(feature, request);
}

/** Like `findObstacle`, but ignores a feature that only a message thread rules out, since `thread_misused` reports that. */
export function findObstacleIgnoringThread({ findObstacle }: Feature, request: AnalysedRequest): string | false {
  const where = findObstacle(request);
  return where !== IN_THREAD && where;
}

/** Ends a sentence such as "When something changes, …": how this request can add an instruction without editing `system`. */
export function adviseOnInstruction(request: AnalysedRequest): string {
  const loss = explainLibraryLoss("systemMessages", request);
  if (loss) return `say so in the newest user message, as ${loss}`;
  if (canUse("systemMessages", request)) return "append a system-role message";
  const lacking = wasConverse(request.exchange) ? "the Converse API" : "this model";
  return `say so in the newest user message, as ${lacking} takes no system-role messages`;
}
