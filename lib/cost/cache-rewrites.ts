import type { RewriteReason } from "@/lib/model/cost-figures";
import { tokenPrice, writeUsd } from "./billed";
import type { MeteredRequest } from "./metered-request";

export interface Rewrite<Finding> {
  tokens: number;
  usd: number | null;
  reason: RewriteReason;
  finding: Finding | null;
}

const MINUTE = 60_000;

/** The lifetime of what a request left cached is that of the last write on its way. */
function lifetimeMs(request: MeteredRequest): number {
  let writer: MeteredRequest | null = request;
  for (let steps = 0; writer && !writer.usage?.cacheWriteTokens && steps < 100; steps++) writer = writer.parent;
  return writer?.usage?.hourWriteTokens ? 60 * MINUTE : 5 * MINUTE;
}

function explain<Finding>(
  request: MeteredRequest<Finding>,
  parent: MeteredRequest<Finding>,
): Pick<Rewrite<Finding>, "reason" | "finding"> {
  if (request.cacheBrokenBy) return request.cacheBrokenBy;
  const idleMs = request.startedAt !== null && parent.startedAt !== null ? request.startedAt - parent.startedAt : 0;
  if (idleMs > lifetimeMs(parent)) return { reason: "cache_expired", finding: null };
  if (request.model !== parent.model) return { reason: "model_changed", finding: null };
  return {
    reason: request.cacheOnlyChange ? "cache_only" : "cache_unexplained",
    finding: request.cacheOnlyChange?.finding ?? null,
  };
}

/** Tokens that the parent left cached and this turn wrote again, and what that cost over reading them. */
export function rewriteOf<Finding>(request: MeteredRequest<Finding>): Rewrite<Finding> | null {
  const { usage, parent } = request;
  if (!request.isTurn || !usage || !parent?.usage) return null;
  const cached = parent.usage.cacheReadTokens + parent.usage.cacheWriteTokens;
  const tokens = Math.min(cached - usage.cacheReadTokens, usage.cacheWriteTokens);
  if (tokens <= 0) return null;
  const price = tokenPrice(request.model, usage, usage);
  const usd = price && tokens * (writeUsd(usage, price) / usage.cacheWriteTokens - price.cacheRead);
  return { tokens, usd, ...explain(request, parent) };
}
