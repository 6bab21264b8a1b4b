import { counted, dollars } from "@/lib/base/words";
import type { CostTotals } from "@/lib/cost/figures";
import type { SessionView } from "@/lib/protocol/session-view";

/** Whether the log has any token counts. Without them every cost figure is 0, and must be shown as unknown instead. */
export function hasUsage({ requests }: Pick<SessionView, "requests">): boolean {
  return requests.some((request) => request.outputTokens !== undefined);
}

/** Returns a sentence for each thing that a session's cost figures leave out. */
export function costGaps({ turnsWithoutUsage, unpricedRequests, billedUsd }: CostTotals): string[] {
  const sentences: string[] = [];
  if (turnsWithoutUsage > 0) {
    sentences.push(`The log has no token counts for ${counted(turnsWithoutUsage, "turn")}, so every figure here is too low.`);
  }
  if (unpricedRequests > 0 && billedUsd !== null) {
    sentences.push(`The dollars leave out ${counted(unpricedRequests, "request")} with no known price.`);
  }
  return sentences;
}

/** "$0.29", or "$0.29 or more" if some requests have no price or no token counts. */
export function billText({ billedUsd, unpricedRequests, turnsWithoutUsage }: CostTotals): string {
  if (billedUsd === null) return unpricedRequests > 0 ? "unpriced" : "cost unknown";
  return unpricedRequests + turnsWithoutUsage > 0 ? `${dollars(billedUsd)} or more` : dollars(billedUsd);
}
