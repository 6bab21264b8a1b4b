import { formatCount, formatDollars } from "@/lib/base/words";
import { type Charges, type CostTotals, sumWaste } from "@/lib/cost/figures";
import type { SessionView } from "@/lib/protocol/session-view";

/** Whether the log has any token counts. Without them every cost figure is 0, and must be shown as unknown instead. */
export function hasUsage({ requests }: Pick<SessionView, "requests">): boolean {
  return requests.some((request) => request.outputTokens !== undefined);
}

/** Returns a sentence for each thing that a session's cost figures leave out. */
export function describeMissingCosts({ turnsWithoutUsage, unpricedRequests, billedUsd }: CostTotals): string[] {
  const sentences: string[] = [];
  if (turnsWithoutUsage > 0) {
    sentences.push(`The log has no token counts for ${formatCount(turnsWithoutUsage, "turn")}, so every figure here is too low.`);
  }
  if (unpricedRequests > 0 && billedUsd !== null) {
    sentences.push(`The dollars leave out ${formatCount(unpricedRequests, "request")} with no known price.`);
  }
  return sentences;
}

/** "$0.29", or "$0.29 or more" if some requests have no price or no token counts. */
export function formatBill({ billedUsd, unpricedRequests, turnsWithoutUsage }: CostTotals): string {
  if (billedUsd === null) return unpricedRequests > 0 ? "unpriced" : "cost unknown";
  return unpricedRequests + turnsWithoutUsage > 0 ? `${formatDollars(billedUsd)} or more` : formatDollars(billedUsd);
}

interface Waste extends Omit<Charges, "extraOutputTokensIfEnforced" | "rewrittenTokens"> {
  /** Above 0 if some tokens belong to a model with no known price. */
  unpriced: number;
}

/** "$0.25", "$0.25 + unpriced" or "unpriced". Tokens with no known price are never shown as $0. */
export function formatPricedUsd(usd: number, unpriced: number): string {
  if (unpriced === 0) return formatDollars(usd);
  return usd > 0 ? `${formatDollars(usd)} + unpriced` : "unpriced";
}

/** Formats `sumWaste`: "≈ $0.75" if the sum includes an estimate, else "$0.50". */
export function formatWaste(waste: Waste): string {
  const text = formatPricedUsd(sumWaste(waste), waste.unpriced);
  return waste.extraOutputTokens + waste.missedTokens > 0 && text.startsWith("$") ? `≈ ${text}` : text;
}
