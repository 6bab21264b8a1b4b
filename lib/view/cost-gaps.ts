import { counted, dollars } from "@/lib/base/words";
import type { CostTotals } from "@/lib/cost/figures";
import type { SessionView } from "@/lib/protocol/session-view";

/** Without it every figure is 0 for want of data, and must be shown as unknown. */
export function hasUsage({ requests }: Pick<SessionView, "requests">): boolean {
  return requests.some((request) => request.outputTokens !== undefined);
}

/** What a session's figures leave out. */
export function costGaps({ turnsWithoutUsage, unpricedRequests, billedUsd }: CostTotals): string[] {
  return [
    turnsWithoutUsage > 0 &&
      `The log has no token counts for ${counted(turnsWithoutUsage, "turn")}, so every figure here is too low.`,
    unpricedRequests > 0 &&
      billedUsd !== null &&
      `The dollars leave out ${counted(unpricedRequests, "request")} with no known price.`,
  ].filter((gap) => gap !== false);
}

/** A bill that lacks some of its requests is a lower bound. */
export function billText({ billedUsd, unpricedRequests, turnsWithoutUsage }: CostTotals): string {
  if (billedUsd === null) return unpricedRequests > 0 ? "unpriced" : "cost unknown";
  return unpricedRequests + turnsWithoutUsage > 0 ? `${dollars(billedUsd)} or more` : dollars(billedUsd);
}
