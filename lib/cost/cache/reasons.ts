import type { RewriteReason } from "../metered-request";

const UNEXPLAINED = { reason: "cache_unexplained", label: "Unexplained" };

/** The reasons for a rewrite that are neither a finding nor a change in the prompt. */
export const REASONS = {
  expired: {
    reason: "cache_expired",
    label: "The cache had expired",
    advice: "An entry lasts 5 minutes from the start of the last request that used it, or an hour if its marker asked for that.",
  },
  lifetimeRaised: {
    reason: "cache_lifetime_raised",
    label: "A marker's lifetime went up to an hour",
    advice:
      "A 5-minute entry is not read if a later one-hour marker finds nothing. Choose the lifetime when the conversation starts.",
  },
  markerMovedBack: {
    reason: "cache_marker_moved_back",
    label: "The last marker moved back",
    advice: "A marker finds only entries that end at or before it, and the previous request's entry ends later.",
  },
  batch: {
    reason: "cache_batch",
    label: "A batch missed the cache",
    advice: "The requests of a batch run side by side in any order, so the cache serves them only on a best-effort basis.",
  },
  unexplained: {
    ...UNEXPLAINED,
    advice:
      "The logged requests do not explain these cache writes. Look downstream, for a gateway that changes requests or spreads them over accounts or regions, and at any part that this log leaves out.",
  },
  hoisted: {
    ...UNEXPLAINED,
    advice:
      "The requests do not explain these cache writes, but they happen on exactly the turns that add a system-role message. Look downstream: a gateway may be moving those messages into the system prompt.",
  },
} satisfies Record<string, Required<Omit<RewriteReason<never>, "finding">>>;
