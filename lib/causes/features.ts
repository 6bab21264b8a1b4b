import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { traitsOf } from "@/lib/analysis/read/message-traits";
import { asArray, asObject, asString, isObject } from "@/lib/base/json";
import { wasConverse } from "@/lib/model/api-route";
import { BETAS } from "@/lib/model/betas";

/** What a request can use that not every model, platform or header allows. Checks and fixes both go by this table. */

export interface Feature {
  name: string;
  /** How the API's errors name it. */
  word: RegExp;
  /** Any one of them opens it. */
  headers: string[];
  usedAt(exchange: Exchange): string | false | undefined;
  /** Why this request cannot have it, as the end of a sentence. */
  barred(request: AnalysedRequest): string | false;
}

export const ON_MODEL = "on this model";
const ON_PLATFORM = "on this platform";
const IN_CONVERSE = "in the Converse API";
const IN_BATCH = "in a batch";
const IN_THREAD = "in a message thread";

const never = (): false => false;
const inMessages = ({ askedRules, exchange }: AnalysedRequest): string | false =>
  wasConverse(exchange) ? IN_CONVERSE : !askedRules.systemMessages && ON_MODEL;
const inThread = ({ exchange }: AnalysedRequest): string | false => isObject(exchange.params.thread) && IN_THREAD;
const edits = ({ params }: Exchange, prefix: string): string | false =>
  asArray(asObject(params.context_management).edits).some((edit) => asString(asObject(edit).type)?.startsWith(prefix)) &&
  "context_management";

function barsFallbacks({ exchange: { platform, logged }, askedRules }: AnalysedRequest): string | false {
  if (logged.endpoint === "batch") return IN_BATCH;
  if (["bedrock", "vertex", "foundry"].includes(platform)) return ON_PLATFORM;
  return askedRules.fallbackTargets?.length === 0 && ON_MODEL;
}

export const FEATURES = {
  perMessageEffort: {
    name: "A per-message effort",
    word: /output_config|per-turn effort/,
    headers: [BETAS.perMessageEffort, BETAS.perTurnControl],
    usedAt: ({ history }) => traitsOf(history).perMessageEffort,
    barred({ askedRules: { perMessageEffort, bindingNeedsAdaptive }, exchange }) {
      const { platform, params } = exchange;
      if (wasConverse(exchange)) return IN_CONVERSE;
      if (perMessageEffort === "none") return ON_MODEL;
      if (perMessageEffort === "not_on_bedrock" && platform === "bedrock") return ON_PLATFORM;
      return bindingNeedsAdaptive && (asObject(params.thinking).type ?? "adaptive") !== "adaptive" && "without adaptive thinking";
    },
  },
  inlineTools: {
    name: "An inline tool definition",
    word: /tool_definition/,
    headers: [BETAS.inlineTools],
    usedAt: ({ history }) => traitsOf(history).inlineTool,
    barred: (request) => inMessages(request) || (["bedrock", "vertex"].includes(request.exchange.platform) && ON_PLATFORM),
  },
  toolChanges: {
    name: "A tool change in a message",
    word: /tool_addition|tool_removal/,
    headers: [BETAS.toolChanges, BETAS.inlineTools],
    usedAt: ({ history }) => traitsOf(history).toolChange,
    barred: inMessages,
  },
  turnScoped: {
    name: "A turn-scoped message",
    word: /clear_at/,
    headers: [BETAS.clearAt],
    usedAt: ({ history }) => traitsOf(history).turnScoped,
    barred: inMessages,
  },
  systemMessages: {
    name: "A system-role message",
    word: /role.{0,3}system.{0,30}not supported|Unexpected role/i,
    headers: [],
    usedAt: ({ history }) => traitsOf(history).systemMessage,
    barred: inMessages,
  },
  onDemandCompaction: {
    name: "On-demand compaction",
    word: /compaction/,
    headers: [BETAS.onDemandCompaction],
    usedAt: ({ params, history }) => (isObject(params.compaction) ? "compaction" : traitsOf(history).signedCompaction),
    barred(request) {
      const { platform, params } = request.exchange;
      if (!request.askedRules.onDemandCompaction) return ON_MODEL;
      if (platform === "bedrock") return ON_PLATFORM;
      if (isObject(params.compaction) && isObject(params.context_management)) return "beside context_management";
      return inThread(request);
    },
  },
  thresholdCompaction: {
    name: "Compaction at a threshold",
    word: /context_management/,
    headers: [BETAS.thresholdCompaction],
    usedAt: (exchange) => edits(exchange, "compact_"),
    // The same models have both kinds of compaction, but this kind is on every platform.
    barred: (request) => (request.askedRules.onDemandCompaction ? inThread(request) : ON_MODEL),
  },
  contextEditing: {
    name: "Context editing",
    word: /context_management/,
    headers: [BETAS.contextEditing],
    usedAt: (exchange) => edits(exchange, "clear_"),
    barred: inThread,
  },
  defaultFallback: {
    name: "A server-side fallback",
    word: /fallbacks/,
    headers: [BETAS.fallback],
    usedAt: ({ params }) => typeof params.fallbacks === "string" && "fallbacks",
    barred: barsFallbacks,
  },
  namedFallbacks: {
    name: "A server-side fallback",
    word: /fallbacks/,
    headers: [BETAS.fallback, BETAS.fallbackList],
    usedAt: ({ params }) => Array.isArray(params.fallbacks) && "fallbacks",
    barred: barsFallbacks,
  },
  displayUpdates: {
    name: "Progress updates",
    word: /display/,
    headers: [BETAS.displayUpdates],
    usedAt: ({ params }) => asObject(params.thinking).display === "updates" && "thinking.display",
    barred: never,
  },
  threads: {
    name: "A message thread",
    word: /thread/,
    headers: [BETAS.threads],
    usedAt: ({ params }) => isObject(params.thread) && "thread",
    barred: ({ exchange: { platform, logged } }) =>
      logged.endpoint === "batch" ? IN_BATCH : ["bedrock", "vertex"].includes(platform) && ON_PLATFORM,
  },
} satisfies Record<string, Feature>;

export const ALL_FEATURES: Feature[] = Object.values(FEATURES);

export function offers(feature: keyof typeof FEATURES, request: AnalysedRequest): boolean {
  const { barred }: Feature = FEATURES[feature];
  return !barred(request);
}

/** The same as `barred`, except for what only a thread rules out: `thread_misused` reports that. */
export function whereUnavailable({ barred }: Feature, request: AnalysedRequest): string | false {
  const where = barred(request);
  return where !== IN_THREAD && where;
}

/** The end of a sentence of advice: how this request can give the model a new instruction without editing `system`. */
export function adviseOnInstruction(request: AnalysedRequest): string {
  if (offers("systemMessages", request)) return "append a system-role message";
  const lacking = wasConverse(request.exchange) ? "the Converse API" : "this model";
  return `say so in the newest user message, as ${lacking} takes no system-role messages`;
}
