import { rulesOf } from "@/lib/model/models";
import { tokenPrice, writeUsd } from "./billed";
import type { MeteredRequest, RewriteReason } from "./metered-request";

export interface Rewrite<Finding> extends RewriteReason<Finding> {
  tokens: number;
  usd: number | null;
}

const MINUTE = 60_000;

/** The lifetime of what a request left cached is that of the last write on its way. */
function lifetimeMs(request: MeteredRequest): number {
  let writer: MeteredRequest | null = request;
  for (let steps = 0; writer && !writer.usage?.cacheWriteTokens && steps < 100; steps++) writer = writer.parent;
  return writer?.usage?.hourWriteTokens ? 60 * MINUTE : 5 * MINUTE;
}

function explain<Finding>(request: MeteredRequest<Finding>, parent: MeteredRequest<Finding>): RewriteReason<Finding> {
  if (request.cacheBrokenBy) return request.cacheBrokenBy;
  const idleMs = request.startedAt !== null && parent.startedAt !== null ? request.startedAt - parent.startedAt : 0;
  if (idleMs > lifetimeMs(parent)) return { reason: "cache_expired", label: "The cache had expired", finding: null };
  if (request.model !== parent.model) return { reason: "model_changed", label: "The model changed", finding: null };
  return request.cacheOnlyChange ?? { reason: "cache_unexplained", label: "Unexplained", finding: null };
}

/** Tokens that the parent left cached and this turn wrote again, and what that cost over reading them. */
export function rewriteOf<Finding>(request: MeteredRequest<Finding>): Rewrite<Finding> | null {
  const { usage, parent } = request;
  if (!request.isTurn || !usage || !parent?.usage) return null;
  const cached = parent.usage.cacheReadTokens + parent.usage.cacheWriteTokens;
  const tokens = Math.min(cached - usage.cacheReadTokens, usage.cacheWriteTokens);
  if (tokens <= 0) return null;
  const price = tokenPrice(rulesOf(request.models, request.model), usage, usage);
  const usd = price && tokens * (writeUsd(usage, price) / usage.cacheWriteTokens - price.cacheRead);
  return { tokens, usd, ...explain(request, parent) };
}
