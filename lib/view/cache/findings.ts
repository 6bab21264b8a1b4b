import { isHarmful } from "@/lib/base/vocabulary";
import { formatApproximate, formatCount, formatDollars } from "@/lib/base/words";
import type { Charges } from "@/lib/cost/figures";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { FindingView } from "@/lib/protocol/results";

/** Findings that harm no thinking and still cost money: faults in the use of the prompt cache, and edits that only lose the cache. */

type CacheCharges = Pick<Charges, "rewrittenTokens" | "rewriteUsd" | "missedTokens" | "missedUsd">;

const sumUsd = ({ rewriteUsd, missedUsd }: CacheCharges): number => (rewriteUsd ?? 0) + (missedUsd ?? 0);

const findCostliest = (findings: FindingView[]): FindingView | undefined => findings.toSorted((a, b) => sumUsd(b) - sumUsd(a))[0];

/** The finding to show first: the worst that harms thinking, else the costliest cache fault, else the costliest edit. */
export function chooseLeadingFinding(findings: FindingView[]): FindingView | undefined {
  return (
    findings.find(isHarmful) ??
    findCostliest(findings.filter(({ cause }) => isCacheFault(cause))) ??
    findCostliest(findings.filter(({ rewrittenTokens }) => rewrittenTokens > 0))
  );
}

const formatPrice = (usd: number | null): string => (usd === null ? "unpriced" : formatDollars(usd));

/** "840 tokens of cache rewrites ($0.01) and about 6,590 tokens of missed cache reads ($0.02, estimate)". Null if there are neither. */
export function describeCacheCharges({ rewrittenTokens, rewriteUsd, missedTokens, missedUsd }: CacheCharges): string | null {
  const parts = [
    rewrittenTokens > 0 && `${formatCount(rewrittenTokens, "token")} of cache rewrites (${formatPrice(rewriteUsd)})`,
    missedTokens > 0 &&
      `about ${formatApproximate(missedTokens)} tokens of missed cache reads (${formatPrice(missedUsd)}, estimate)`,
  ];
  return parts.filter(Boolean).join(" and ") || null;
}

/** The same in a few characters, for a list: "$0.12", or "≈ $0.28" if part of the sum is an estimate. Null without a price. */
export function formatCacheUsd(charges: CacheCharges): string | null {
  const usd = sumUsd(charges);
  if (usd <= 0) return null;
  const text = formatDollars(usd);
  return charges.missedTokens > 0 && text.startsWith("$") ? `≈ ${text}` : text;
}
