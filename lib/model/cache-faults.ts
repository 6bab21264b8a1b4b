import type { CacheLifetime } from "./cache-rules";

/** The faults that `lib/cost/cache` finds in a client's use of the prompt cache. Each is a cause, with a file in `lib/causes/cache`. */
export const CACHE_FAULTS = {
  cache_marker_missing: "The requests have no cache marker",
  cache_messages_unmarked: "No cache marker covers the messages",
  cache_marker_left_behind: "The last cache marker is left behind",
  cache_marker_after_varying: "The cache marker comes after the part that varies",
  cache_prefix_varies: "A prompt that many calls share varies near its start",
  cache_marker_too_short: "The marked prefix is too short to be cached",
  cache_marker_out_of_reach: "The cached prefix is out of the marker's reach",
  cache_marker_ignored: "The cache marker had no effect",
  cache_parallel_writes: "Parallel calls each wrote the same prefix to a cold cache",
} as const;

export type CacheFaultName = keyof typeof CACHE_FAULTS;

export const isCacheFault = (cause: string): cause is CacheFaultName => Object.hasOwn(CACHE_FAULTS, cause);

/** A block of a prompt. `position` counts as the look-back does, and orders two places. */
export interface PromptPlace {
  path: string;
  position: number;
}

/** The facts about the first request that shows a fault. Only `varyingLines` is log text. */
export interface CacheFaultDetail {
  /** How many requests show the fault. */
  requests: number;
  markers: (PromptPlace & { lifetime: CacheLifetime; automatic: boolean })[];
  /** Where a marker belongs. Null if that is on the newest message, or if the fix is no marker. */
  belongsAt: PromptPlace | null;
  /** The last block of `tools` and `system`. */
  setupEnd: PromptPlace | null;
  /** Some request that shows the fault continues a conversation, so its prompt grows from call to call. */
  inConversation: boolean;
  /** The size of the prefix that the fault is about, which may be an estimate. */
  prefixTokens: number;
  minimum: number | null;
  /** The request's settings allow `max_tokens: 0`. */
  canPing: boolean;
  /** The lines that differ from another call's, if they are few and all in text. `path` is that of their block. */
  varyingLines: { path: string; lines: string[] }[];
}
