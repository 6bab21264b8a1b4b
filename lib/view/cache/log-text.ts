import { formatCount, formatInteger } from "@/lib/base/words";
import type { CacheFigures, CacheReads } from "@/lib/cost/cache-figures";
import type { SessionView } from "@/lib/protocol/session-view";

/** What the screen and the Markdown summary say about the prompt cache over a whole session. */

export const usesCache = ({ tokens }: CacheFigures): boolean => tokens.read + tokens.written > 0;

/** Whether a session has nothing to show but the cache: it uses the cache or misuses it, and sends no thinking back. */
export function isOnlyAboutCache({ cost, blocks }: Pick<SessionView, "cost" | "blocks">): boolean {
  return (usesCache(cost.cache) || cost.missedTokens > 0) && blocks.every(({ runs }) => runs.length === 0);
}

/** Whether the cache is the main story of a session's cost: no thinking was lost, and the cache wasted money or is all there is. */
export function isCacheFirst({ cost, blocks }: Pick<SessionView, "cost" | "blocks">): boolean {
  if (cost.lossTurns > 0 || cost.extraOutputTokensIfEnforced > 0) return false;
  const hasWaste = cost.rewrittenTokens + cost.missedTokens > 0 || cost.cache.advice !== null;
  return hasWaste || isOnlyAboutCache({ cost, blocks });
}

/** Says how often the predicted cache read matched usage, and which requests could not be judged. */
export function describeCacheReads({ judged, agreed, warm, summed }: CacheReads): string[] {
  const sentences = [
    judged > 0 &&
      `Our model of the cache agreed with usage on ${formatInteger(agreed)} of ${formatCount(judged, "read")} that it could judge.`,
    warm > 0 &&
      `${formatCount(warm, "request")} had a warm start: the cache held more than this log explains, which is no fault.`,
    summed > 0 && `${formatCount(summed, "request")} ran a server tool, so usage is a sum of several steps and is not judged.`,
  ];
  return sentences.filter((sentence) => typeof sentence === "string");
}
