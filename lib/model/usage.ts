import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "@/lib/base/json";
import { type ModelTable, namesFastMode, plainModelId } from "./models";

export interface TokenCounts {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** The part of `cacheWriteTokens` that lives for an hour. */
  hourWriteTokens: number;
  outputTokens: number;
}

/** One pass over the prompt: an entry of `usage.iterations`, or the top level where there are none. */
export interface Iteration extends TokenCounts {
  /** Null for the model that served the request. */
  model: string | null;
  /** It was declined before any output, in a category that is not billed. */
  free: boolean;
}

export interface Usage extends TokenCounts {
  thinkingTokens: number | null;
  iterations: Iteration[];
  /** The top level sums the iterations. These two show what the request found in the cache, and what it left there. */
  first: Iteration;
  last: Iteration;
  webSearches: number;
  batch: boolean;
  priority: boolean;
  usOnly: boolean;
  fast: boolean;
}

/** A hundred times the largest context. A larger count is damage, and sums of such counts would overflow a database's integers. */
const MAX_COUNT = 100_000_000;

/**
 * A whole number of tokens, or null where the value is no count. Log stores that go through protobuf or BigQuery write integers
 * as text, and gateways that estimate or apportion usage write fractions: `"12"` is 12, `12.5` is 13, and `-1` is null.
 */
function readCount(value: unknown): number | null {
  const amount = typeof value === "string" && /^\d{1,15}(?:\.\d{1,20})?$/.test(value) ? Number(value) : asNumber(value);
  return amount !== null && amount >= 0 && amount <= MAX_COUNT ? Math.round(amount) : null;
}

const count = (value: unknown): number => readCount(value) ?? 0;

function countsOf(usage: JsonObject): TokenCounts {
  const split = asObject(usage.cache_creation);
  const hourWriteTokens = count(split.ephemeral_1h_input_tokens);
  return {
    inputTokens: count(usage.input_tokens),
    cacheReadTokens: count(usage.cache_read_input_tokens),
    cacheWriteTokens: Math.max(
      count(usage.cache_creation_input_tokens),
      count(split.ephemeral_5m_input_tokens) + hourWriteTokens,
    ),
    hourWriteTokens,
    outputTokens: count(usage.output_tokens),
  };
}

const BILLED_REFUSALS: unknown[] = ["bio", "frontier_llm", "reasoning_extraction"];

function readIterations(reply: JsonObject, entries: JsonObject[], models: ModelTable): Iteration[] {
  const modelOf = ({ model }: JsonObject): string | null => (typeof model === "string" ? plainModelId(models, model) : null);
  const handovers = asArray(reply.content)
    .map(asObject)
    .filter(({ type }) => type === "fallback");
  const served = entries.findLastIndex(({ type }) => type === "fallback_message");
  const declinedBefore = reply.stop_reason === "refusal" ? entries.length : served;
  return entries.map((entry, index) => {
    const [counts, model] = [countsOf(entry), modelOf(entry)];
    // A model that handed over has its category in that `fallback` block; the last one has it in `stop_details`.
    const handover = handovers.find(({ from }) => model === null || modelOf(asObject(from)) === model);
    const { category } = asObject(index < served ? handover?.trigger : reply.stop_details);
    return { model, free: index < declinedBefore && counts.outputTokens === 0 && !BILLED_REFUSALS.includes(category), ...counts };
  });
}

export function readUsage(reply: JsonObject, params: JsonObject, batchItem: boolean, models: ModelTable): Usage | null {
  const usage = reply.usage;
  if (!isObject(usage)) return null;
  const listed = asArray(usage.iterations).map(asObject);
  const entries = listed.length > 0 ? listed : [usage];
  const iterations = readIterations(reply, entries, models);
  // An advisor has a prompt and a cache of its own.
  const own = iterations.filter((_, index) => entries[index]?.type !== "advisor_message");
  const [first = { model: null, free: false, ...countsOf(usage) }] = own;
  const speedInId = [params.model, reply.model].some((model) => namesFastMode(models, asString(model) ?? "")) ? "fast" : null;
  return {
    thinkingTokens: readCount(asObject(usage.output_tokens_details).thinking_tokens),
    ...countsOf(usage),
    iterations,
    first,
    last: own.at(-1) ?? first,
    webSearches: count(asObject(usage.server_tool_use).web_search_requests),
    batch: batchItem || usage.service_tier === "batch",
    priority: usage.service_tier === "priority",
    usOnly: (asString(usage.inference_geo) ?? params.inference_geo) === "us",
    fast: (asString(usage.speed) ?? params.speed ?? speedInId) === "fast",
  };
}

export const cachedBy = ({ last }: Usage): number => last.cacheReadTokens + last.cacheWriteTokens;

/** Tokens that the parent left cached, and that this request paid to write again. */
export function rewrittenTokens(parent: Usage | null, usage: Usage | null): number {
  if (!parent || !usage || usage.first.free) return 0;
  return Math.max(0, Math.min(cachedBy(parent) - usage.first.cacheReadTokens, usage.first.cacheWriteTokens));
}
