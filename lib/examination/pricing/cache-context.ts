import type { MeteredRequest } from "@/lib/cost/metered-request";

/**
 * Requests from outside the log that used the same prompt cache, such as those of other sessions on a server. They write and renew
 * entries, and conversations are compared with them, but nothing is charged to them or reported about them.
 */
export type CacheContext = readonly MeteredRequest<never>[];

/** Two sessions that start in the same millisecond must agree on which was first, so the keys break a tie. */
function isEarlier(a: MeteredRequest, b: MeteredRequest): boolean {
  const gap = (a.startedAt ?? 0) - (b.startedAt ?? 0);
  return gap < 0 || (gap === 0 && a.logged.key < b.logged.key);
}

/** Merges the context into the log's own requests by time, and keeps their order. Requests without a time get no context. */
export function mergeContext<Finding>(requests: MeteredRequest<Finding>[], context: CacheContext): MeteredRequest<Finding>[] {
  if (context.length === 0) return requests;
  const waiting = context.filter(({ startedAt }) => startedAt !== null).sort((a, b) => (isEarlier(a, b) ? 1 : -1));
  const merged: MeteredRequest<Finding>[] = [];
  for (const request of requests) {
    for (let next = waiting.at(-1); next && isEarlier(next, request); next = waiting.at(-1)) {
      merged.push(next);
      waiting.pop();
    }
    merged.push(request);
  }
  return merged;
}
