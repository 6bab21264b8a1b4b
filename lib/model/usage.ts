import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "./json";
import { type ModelTable, plainModelId } from "./models";

export interface TokenCounts {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** The part of `cacheWriteTokens` that lives for an hour. */
  hourWriteTokens: number;
  outputTokens: number;
}

export interface BilledAttempt extends TokenCounts {
  /** Null for the model that served the request. */
  model: string | null;
}

export interface Usage extends TokenCounts {
  thinkingTokens: number | null;
  /** What is charged: each iteration, else the top level, less attempts that were declined before any output. */
  attempts: BilledAttempt[];
  batch: boolean;
  priority: boolean;
  usOnly: boolean;
  fast: boolean;
}

/** Log stores that go through protobuf or BigQuery write integers as text. */
const numberIn = (value: unknown): number | null =>
  typeof value === "string" && /^\d{1,15}$/.test(value) ? Number(value) : asNumber(value);
const count = (value: unknown): number => Math.max(0, numberIn(value) ?? 0);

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

export function readUsage(reply: JsonObject, params: JsonObject, batchItem: boolean, models: ModelTable): Usage | null {
  const usage = reply.usage;
  if (!isObject(usage)) return null;
  const iterations = asArray(usage.iterations).map(asObject);
  const entries = iterations.length > 0 ? iterations : [usage];
  const declinedBefore =
    reply.stop_reason === "refusal" ? entries.length : entries.findLastIndex((entry) => entry.type === "fallback_message");
  const attempts = entries
    .map((entry) => ({ ...countsOf(entry), model: typeof entry.model === "string" ? plainModelId(models, entry.model) : null }))
    .filter((attempt, index) => index >= declinedBefore || attempt.outputTokens > 0);
  return {
    ...countsOf(usage),
    thinkingTokens: numberIn(asObject(usage.output_tokens_details).thinking_tokens),
    attempts,
    batch: batchItem || usage.service_tier === "batch",
    priority: usage.service_tier === "priority",
    usOnly: (asString(usage.inference_geo) ?? params.inference_geo) === "us",
    fast: (asString(usage.speed) ?? params.speed) === "fast",
  };
}
