import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "@/lib/base/json";
import { isFastModeId, type ModelTable, toPlainModelId } from "./models";

export interface TokenCounts {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** The part of `cacheWriteTokens` that was written with the one-hour lifetime. */
  hourWriteTokens: number;
  outputTokens: number;
}

/** One pass of a model over the prompt: an entry of `usage.iterations`, or the whole `usage` if the reply lists none. */
export interface Iteration extends TokenCounts {
  /** Null means the model that served the request. */
  model: string | null;
  /** The pass is not billed: the model refused before any output, in a refusal category that is free. */
  free: boolean;
}

export interface Usage extends TokenCounts {
  thinkingTokens: number | null;
  iterations: Iteration[];
  /** The top-level counts sum all passes. `first` shows what the request found in the cache, and `last` what it left there. */
  first: Iteration;
  last: Iteration;
  webSearches: number;
  /** `batch`, `priority`, `usOnly` and `fast` each change the price of the request. */
  batch: boolean;
  priority: boolean;
  usOnly: boolean;
  fast: boolean;
}

/** A hundred times the largest context. A larger count is damage, and sums of such counts would overflow a database's integers. */
const MAX_COUNT = 100_000_000;

/**
 * A whole number of tokens, or null if the value is not a count. Log stores that go through protobuf or BigQuery write integers
 * as text, and gateways that estimate or apportion usage write fractions: `"12"` is 12, `12.5` is 13, and `-1` is null.
 */
function readCount(value: unknown): number | null {
  const amount = typeof value === "string" && /^\d{1,15}(?:\.\d{1,20})?$/.test(value) ? Number(value) : asNumber(value);
  return amount !== null && amount >= 0 && amount <= MAX_COUNT ? Math.round(amount) : null;
}

const readCountOrZero = (value: unknown): number => readCount(value) ?? 0;

function readTokenCounts(usage: JsonObject): TokenCounts {
  const split = asObject(usage.cache_creation);
  const hourWriteTokens = readCountOrZero(split.ephemeral_1h_input_tokens);
  return {
    inputTokens: readCountOrZero(usage.input_tokens),
    cacheReadTokens: readCountOrZero(usage.cache_read_input_tokens),
    cacheWriteTokens: Math.max(
      readCountOrZero(usage.cache_creation_input_tokens),
      readCountOrZero(split.ephemeral_5m_input_tokens) + hourWriteTokens,
    ),
    hourWriteTokens,
    outputTokens: readCountOrZero(usage.output_tokens),
  };
}

const BILLED_REFUSALS: unknown[] = ["bio", "frontier_llm", "reasoning_extraction"];

/** With server-side fallback, a model that refuses hands the request to the next model, and each attempt is an iteration. */
function readIterations(reply: JsonObject, entries: JsonObject[], models: ModelTable): Iteration[] {
  const readModel = ({ model }: JsonObject): string | null => (typeof model === "string" ? toPlainModelId(models, model) : null);
  const handovers = asArray(reply.content)
    .map(asObject)
    .filter(({ type }) => type === "fallback");
  const servingIndex = entries.findLastIndex(({ type }) => type === "fallback_message");
  const firstUnrefusedIndex = reply.stop_reason === "refusal" ? entries.length : servingIndex;
  return entries.map((entry, index) => {
    const counts = readTokenCounts(entry);
    const model = readModel(entry);
    // The refusal category of a model that handed over is in its `fallback` block. The last model's is in `stop_details`.
    const handover = handovers.find(({ from }) => model === null || readModel(asObject(from)) === model);
    const { category } = asObject(index < servingIndex ? handover?.trigger : reply.stop_details);
    const free = index < firstUnrefusedIndex && counts.outputTokens === 0 && !BILLED_REFUSALS.includes(category);
    return { model, free, ...counts };
  });
}

export function readUsage(reply: JsonObject, params: JsonObject, batchItem: boolean, models: ModelTable): Usage | null {
  const usage = reply.usage;
  if (!isObject(usage)) return null;
  const listedIterations = asArray(usage.iterations).map(asObject);
  const entries = listedIterations.length > 0 ? listedIterations : [usage];
  const iterations = readIterations(reply, entries, models);
  // An advisor model has its own prompt and cache, so its passes say nothing about this conversation's cache.
  const mainIterations = iterations.filter((_, index) => entries[index]?.type !== "advisor_message");
  const [first = { model: null, free: false, ...readTokenCounts(usage) }] = mainIterations;
  const speedInId = [params.model, reply.model].some((model) => isFastModeId(models, asString(model) ?? "")) ? "fast" : null;
  return {
    thinkingTokens: readCount(asObject(usage.output_tokens_details).thinking_tokens),
    ...readTokenCounts(usage),
    iterations,
    first,
    last: mainIterations.at(-1) ?? first,
    webSearches: readCountOrZero(asObject(usage.server_tool_use).web_search_requests),
    batch: batchItem || usage.service_tier === "batch",
    priority: usage.service_tier === "priority",
    usOnly: (asString(usage.inference_geo) ?? params.inference_geo) === "us",
    fast: (asString(usage.speed) ?? params.speed ?? speedInId) === "fast",
  };
}

/** The number of tokens that a request left in the cache. */
export const countCachedTokens = ({ last }: Usage): number => last.cacheReadTokens + last.cacheWriteTokens;

/** The number of tokens that the previous request (`parent`) left in the cache, and that this request paid to write again. */
export function countRewrittenTokens(parent: Usage | null, usage: Usage | null): number {
  if (!parent || !usage || usage.first.free) return 0;
  return Math.max(0, Math.min(countCachedTokens(parent) - usage.first.cacheReadTokens, usage.first.cacheWriteTokens));
}
