import { formatCount, formatInteger } from "@/lib/base/words";
import type { Charges } from "@/lib/cost/figures";
import type { BlockCounts } from "@/lib/protocol/session-view";

/** Formats a percentage, but never rounds to 0% or 100%: one broken session in a thousand is "under 1%". */
export function formatPercent(part: number, total: number): string {
  if (part === 0) return "0%";
  if (part === total) return "100%";
  const percent = (100 * part) / total;
  if (percent < 1) return "under 1%";
  return percent > 99 ? "over 99%" : `${Math.round(percent)}%`;
}

export function formatEstimate(tokens: number): string {
  return tokens === 0 ? "0" : `≈ ${formatInteger(tokens)}`;
}

/** Formats `2026-12-07` as "Dec 7, 2026". The result does not depend on the time zone, so the server and the browser agree. */
export function formatDay(day: string, withYear = true): string {
  const year = withYear ? "numeric" : undefined;
  return new Date(day).toLocaleDateString("en-US", { year, month: "short", day: "numeric", timeZone: "UTC" });
}

/** "3 blocks", or "3 blocks at risk", or both. */
function formatBlockCounts({ blocksLost, blocksAtRisk }: BlockCounts): string {
  if (blocksAtRisk === 0) return formatCount(blocksLost, "block");
  return blocksLost === 0
    ? `${formatCount(blocksAtRisk, "block")} at risk`
    : `${formatCount(blocksLost, "block")} lost and ${formatInteger(blocksAtRisk)} at risk`;
}

/** What a cause did: "3 blocks" or, if it harmed no thinking, "1,200 tokens rewritten" or "≈ 900 tokens not read from the cache". */
export function formatHarm(losses: BlockCounts & Pick<Charges, "rewrittenTokens" | "missedTokens">): string {
  const { blocksLost, blocksAtRisk, rewrittenTokens, missedTokens } = losses;
  if (blocksLost + blocksAtRisk > 0) return formatBlockCounts(losses);
  if (rewrittenTokens > 0) return `${formatCount(rewrittenTokens, "token")} rewritten`;
  return missedTokens > 0 ? `${formatEstimate(missedTokens)} tokens not read from the cache` : "no block lost";
}
