import { formatDollars } from "@/lib/base/words";
import type { CacheLifetime } from "@/lib/model/cache-rules";

/** What the model of the prompt cache says about a log and about one request, as plain data that a browser may load. */

/** How often the model's prediction of a cache read matched `usage`. */
export interface CacheReads {
  /** The requests whose read could be predicted. */
  judged: number;
  agreed: number;
  /** Not judged: the request read more than the log explains, so its entry was written outside the log or lingered. */
  warm: number;
  /** Not judged: a server tool ran, and `usage` is the sum of its steps. */
  summed: number;
}

export const POLICIES = ["as_logged", "5m", "1h", "keep_alive"] as const;
export type Policy = (typeof POLICIES)[number];

export const POLICY_LABELS: Record<Policy, string> = {
  as_logged: "As logged",
  "5m": "5 minutes",
  "1h": "1 hour",
  keep_alive: "5 minutes with pings",
};

/** What the input would cost if every marker had this lifetime. All but `as_logged` are estimates. */
export interface PolicyRow {
  policy: Policy;
  /** Null if nothing has a price. For a policy other than `as_logged`, also if the log lacks times. */
  inputUsd: number | null;
  /** Only for `keep_alive`: how many pings it sends. */
  pings?: number;
}

export interface LifetimeAdvice {
  policy: Exclude<Policy, "as_logged">;
  savedUsd: number;
  /** What the change would save, and how to make it. Holds no log text. */
  message: string;
}

/** Tokens that were sent before and that a better marker would have read. They are an estimate, and each row is a cause. */
export interface MissedRow {
  cause: string;
  label: string;
  turns: number;
  tokens: number;
  usd: number | null;
}

export interface CacheFigures {
  reads: CacheReads;
  /** The input tokens of all requests, from `usage`. `written` includes the rewrites. */
  tokens: { read: number; written: number; uncached: number };
  /** One row for each of `POLICIES`, in that order. */
  policies: PolicyRow[];
  /** Null unless another lifetime saves a tenth of the input cost. */
  advice: LifetimeAdvice | null;
  /** Costliest first. The rows add up to `missedTokens`. */
  missed: MissedRow[];
  /** Every `cache_miss_reason` that the API gave. `reason` is log text. */
  apiReasons: { reason: string; requests: number }[];
}

/** The share of the input that the cache served, rounded down so that 100 means all of it. */
export function computeReadPercent({ read, written, uncached }: CacheFigures["tokens"]): number {
  return read > 0 ? Math.floor((100 * read) / (read + written + uncached)) : 0;
}

/** A change of lifetime, or of a marker whose loss is only estimated, is advised if it saves this share of the input cost. */
export const WORTHWHILE_SHARE = 0.1;

const HOW_TO_CHANGE: Record<LifetimeAdvice["policy"], [subject: string, how: string]> = {
  "5m": [
    "A lifetime of 5 minutes",
    'Leave "ttl" out of every marker, unless calls outside this traffic read its entries after a longer pause.',
  ],
  "1h": ["A lifetime of 1 hour", 'Set "ttl": "1h" on every marker.'],
  keep_alive: [
    "A lifetime of 5 minutes with keep-alive pings",
    "While a conversation pauses, send its last request again every 4 minutes with max_tokens 0 and no streaming. Stop when it ends: pings that no request follows are not in this figure.",
  ],
};

/** Picks the cheapest policy, if it is worth the change. Of two that cost the same, the one without pings wins. */
export function adviseOnLifetime(policies: PolicyRow[]): LifetimeAdvice | null {
  const loggedUsd = policies.find(({ policy }) => policy === "as_logged")?.inputUsd;
  if (!loggedUsd) return null;
  let best: Omit<LifetimeAdvice, "message"> | null = null;
  for (const { policy, inputUsd } of policies) {
    if (policy === "as_logged" || inputUsd === null) continue;
    if (loggedUsd - inputUsd > (best?.savedUsd ?? 0)) best = { policy, savedUsd: loggedUsd - inputUsd };
  }
  if (!best || best.savedUsd < loggedUsd * WORTHWHILE_SHARE) return null;
  const [subject, how] = HOW_TO_CHANGE[best.policy];
  const percent = Math.round((100 * best.savedUsd) / loggedUsd);
  return {
    ...best,
    message: `${subject} would save about ${formatDollars(best.savedUsd)}, or ${percent}% of the input cost. ${how}`,
  };
}

/** How one request's read compares with the model's prediction. `warm` and `summed` are explained in `CacheReads`. */
export type ReadVerdict = "agreed" | "disagreed" | "warm" | "summed" | "not_judged";

/** What one marker found. */
export type MarkerResult =
  /** The marker found the entry that the request read, at its own block or at `foundPath`. */
  | "read"
  /** A longer entry was read, which renewed this marker's entry. */
  | "renewed"
  /** The marker found nothing that an earlier marker had not found. */
  | "new"
  /** The marker's entry had expired. */
  | "expired"
  /** Another call had only just begun to write the marker's entry. */
  | "not_ready"
  /** The previous turn's entry lies further back than the marker looks. */
  | "out_of_reach"
  /** The marker's entry should have been there, and was not read. */
  | "missed"
  /** The prefix is below the model's minimum. */
  | "too_short"
  /** The prefix is long enough, yet nothing was read or written. */
  | "no_effect"
  /** The request's `usage` is not logged, or is a server tool's sum. */
  | "unknown";

export interface MarkerView {
  /** The marked block, such as `system.0` or `messages.4.content.1`. Holds no log text. */
  path: string;
  lifetime: CacheLifetime;
  /** The marker is the request's top-level `cache_control`. */
  automatic: boolean;
  result: MarkerResult;
  /** Where the entry that was read ends, if that is before the marker's own block. */
  foundPath?: string;
  /** The size of the prompt through the marked block. Null if the request has no usage. */
  tokens: number | null;
  /** `tokens` is estimated from the prefix's share of the prompt's characters. */
  estimated: boolean;
}

/** The prompt cache at one request, for its pane. Only `apiReason` is log text. */
export interface RequestCache {
  markers: MarkerView[];
  /** The log does not show the markers that the API saw, as when a tracer leaves them out or a gateway adds them. */
  markersHidden: boolean;
  verdict: ReadVerdict;
  /** The read that the model predicted. Null if it could not predict one. */
  predicted: { tokens: number; estimated: boolean } | null;
  /** The parts add up to the request's rewritten tokens. */
  rewrites: { reason: string; label: string; tokens: number; usd: number | null; estimated: boolean }[];
  missed: Pick<MissedRow, "cause" | "label" | "tokens" | "usd"> | null;
  apiReason: string | null;
}
