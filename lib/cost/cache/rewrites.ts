import { CACHE_FAULTS, type CacheFaultName } from "@/lib/model/cache-faults";
import { countCachedTokens } from "@/lib/model/usage";
import { findTokenPrice, priceCacheWrites } from "../billed";
import type { MeteredRequest, PromptChange, RewriteReason } from "../metered-request";
import {
  type CacheUse,
  countCached,
  type EntryState,
  findFirstChange,
  findInheritedPosition,
  isEstimate,
  type SeenEntry,
} from "./cache-use";
import type { FaultSite } from "./faults";
import { canReach } from "./prompt";
import { REASONS } from "./reasons";
import { isSurelyAboveMinimum } from "./sizes";

/**
 * Measures the tokens that a turn wrote to the cache although they had been cached before, and blames them by what would have
 * happened. Every entry that covers them had some obstacle, and each token goes to the obstacle of the entry that came nearest
 * to being read.
 *
 * For example, the parent left 21,566 tokens 94 seconds ago, and this turn edits an old tool result and reads nothing. The
 * shorter entries before the edit have expired, but without the edit the turn would have read all 21,566, so the edit bears them.
 * Had the parent's entry expired too, the edit would have cost nothing.
 *
 * Invariant: the tokens of a turn's reasons add up to its rewritten tokens.
 */

/** The part of one turn's rewritten tokens that has one reason. `usd` is the cost of writing them minus that of reading them. */
export interface Rewrite<Finding = unknown> extends RewriteReason<Finding> {
  use: CacheUse<Finding>;
  tokens: number;
  usd: number | null;
  /** The turn's total rests on an entry whose size no `usage` gave. */
  estimated: boolean;
  /** Set if the reason is a fault that becomes a finding. */
  site?: FaultSite<Finding>;
}

/** A reason that explains the rewritten tokens up to the end of an entry. */
interface Claim<Finding> {
  upTo: number;
  reason: RewriteReason<Finding> & Pick<Rewrite<Finding>, "site">;
}

/** The size of the longest entry that is sure to have existed, or else 0. */
function countLongest(seenEntries: SeenEntry[], { prompt }: CacheUse): number {
  const sizes = seenEntries.flatMap(({ entry: { size } }) => (size && isSurelyAboveMinimum(size, prompt) ? size.tokens : []));
  return Math.max(0, ...sizes);
}

/** Leaves out the entries that lie inside the request's read. Their sizes can be estimates that are larger than the read. */
function selectUnread(seenEntries: SeenEntry[], { found, read }: CacheUse): SeenEntry[] {
  const inRead = found.filter(({ point }) => point.characters <= (read?.point.characters ?? 0));
  return seenEntries.filter(({ entry }) => !inRead.some((seen) => seen.entry === entry));
}

/** What the parent left cached. A server tool's sum gives no size. */
export function countLeftByParent({ parent }: CacheUse): number {
  return parent?.counts && parent.request.usage ? countCachedTokens(parent.request.usage) : 0;
}

/** Where an entry of the parent would end in this prompt if nothing had been changed, and whether a marker would find it there. */
function locateInherited(seen: SeenEntry, use: CacheUse): "within_reach" | "too_far_back" | "after_last_marker" {
  const { prompt, parent, markersHidden, found } = use;
  const { point, entry } = seen;
  const isFound = found.some((candidate) => candidate.entry === entry);
  const hasSetupMarker = prompt.markers.some(({ point: { message } }) => message < 0 && message >= point.message);
  if (isFound || hasSetupMarker || markersHidden || !parent || parent.markersHidden) return "within_reach";
  const position = findInheritedPosition(point, use);
  // An entry that a server tool left ends somewhere in the reply.
  if (point.message > parent.prompt.end.message || prompt.markers.some((marker) => canReach(marker, position)))
    return "within_reach";
  return position < (prompt.markers.at(-1)?.point.position ?? 0) ? "too_far_back" : "after_last_marker";
}

/**
 * The request's first change, and a second that would have lost the rest of the prompt anyway. The first bears only what lies
 * before the second. A change that may well have cost nothing takes nothing from an edit before it.
 */
function orderChanges<Finding>(request: MeteredRequest<Finding>): [RewriteReason<Finding> | null, PromptChange<Finding>?] {
  const { modelChange, edit, cacheOnlyChange } = request;
  if (modelChange || !edit || !cacheOnlyChange) return [modelChange ?? edit ?? cacheOnlyChange];
  if (cacheOnlyChange.from < edit.from) return [cacheOnlyChange, edit];
  return cacheOnlyChange.from > edit.from && !cacheOnlyChange.isDoubtful ? [edit, cacheOnlyChange] : [edit];
}

/** For sharing a known total out. "Unexplained" accuses something outside the log, so it needs an entry that surely existed. */
const estimateLongest = (seenEntries: SeenEntry[]): number =>
  Math.max(0, ...seenEntries.map(({ entry }) => entry.size?.tokens ?? 0));

/** The claims in order of precedence. A claim gets the tokens up to its end that no earlier claim took. */
function listClaims<Finding>(use: CacheUse<Finding>): Claim<Finding>[] {
  const { request } = use;
  const found = selectUnread(use.found, use);
  const inherited = selectUnread(use.inherited, use);
  const firstChange = findFirstChange(request);
  const measureLongest = (seenEntries: SeenEntry[]): number => countLongest(seenEntries, use);
  const selectFound = (...states: EntryState[]): SeenEntry[] => found.filter(({ state }) => states.includes(state));
  const selectInherited = (...states: EntryState[]): SeenEntry[] => inherited.filter(({ state }) => states.includes(state));
  const alive = selectInherited("live", "lost");
  const selectAlive = (place: ReturnType<typeof locateInherited>): SeenEntry[] =>
    alive.filter((seen) => locateInherited(seen, use) === place);
  const claimForFault = (cause: CacheFaultName, seenEntries: SeenEntry[]): Claim<Finding> => {
    const upTo = measureLongest(seenEntries);
    const site = { cause, use, belongsAt: seenEntries.at(-1)?.point ?? null, prefixTokens: upTo };
    return { upTo, reason: { reason: cause, label: CACHE_FAULTS[cause], site } };
  };

  const unexplained = request.usage?.batch ? REASONS.batch : REASONS.unexplained;
  const readable = selectFound("live", "lost");
  const wouldBeRead = [...readable, ...selectAlive("within_reach")].filter(
    ({ entry }) => !selectFound("outlasted").some((outlasted) => outlasted.entry === entry),
  );
  const [earlier, later] = orderChanges(request);
  const beforeLater = wouldBeRead.filter(({ point }) => point.message < (later?.from ?? Infinity));
  return [
    { upTo: measureLongest(readable.filter(({ point }) => point.message < firstChange)), reason: unexplained },
    { upTo: earlier ? estimateLongest(beforeLater) : measureLongest(beforeLater), reason: earlier ?? unexplained },
    { upTo: later ? estimateLongest(wouldBeRead) : 0, reason: later ?? unexplained },
    request.usage?.batch
      ? { upTo: measureLongest(selectFound("pending")), reason: unexplained }
      : claimForFault("cache_parallel_writes", selectFound("pending")),
    { upTo: measureLongest([...selectFound("outlasted"), ...selectInherited("outlasted")]), reason: REASONS.lifetimeRaised },
    claimForFault("cache_marker_out_of_reach", selectAlive("too_far_back")),
    { upTo: measureLongest(selectAlive("after_last_marker")), reason: REASONS.markerMovedBack },
    { upTo: measureLongest([...selectFound("expired"), ...selectInherited("expired", "pending")]), reason: REASONS.expired },
    { upTo: Infinity, reason: later ?? earlier ?? unexplained },
  ];
}

/** The longest prefix of the prompt that had been cached, by the parent or by any other request. */
export function countCachedBefore(use: CacheUse): number {
  const unread = selectUnread(use.found, use).filter(({ state }) => state !== "too_short");
  return Math.max(countLeftByParent(use), countLongest(unread, use));
}

function splitRewrite<Finding>(use: CacheUse<Finding>): Rewrite<Finding>[] {
  const { request, counts } = use;
  if (!request.isTurn || !request.usage || !counts || request.usage.first.free || counts.cacheWriteTokens === 0) return [];
  const end = Math.min(countCachedBefore(use), countCached(counts));
  if (end <= counts.cacheReadTokens) return [];

  const price = findTokenPrice(request, request.usage.first);
  const usdPerToken = price && priceCacheWrites(counts, price) / counts.cacheWriteTokens - price.cacheRead;
  const isKnown = ({ entry: { size } }: SeenEntry): boolean => size !== null && !isEstimate(size) && size.tokens >= end;
  const estimated = end > countLeftByParent(use) && !use.found.some(isKnown);
  const rewrites: Rewrite<Finding>[] = [];
  let start = counts.cacheReadTokens;
  for (const { upTo, reason } of listClaims(use)) {
    const tokens = Math.min(upTo, end) - start;
    if (tokens <= 0) continue;
    start += tokens;
    const usd = usdPerToken === null ? null : tokens * usdPerToken;
    const same = rewrites.find((earlier) => earlier.reason === reason.reason && earlier.finding === reason.finding);
    if (same) Object.assign(same, { tokens: same.tokens + tokens, usd: usd === null ? null : usd + (same.usd ?? 0) });
    else rewrites.push({ use, tokens, usd, estimated, ...reason });
  }
  return rewrites;
}

/** The rewritten tokens of all requests, by turn and reason. */
export function findRewrites<Finding>(uses: CacheUse<Finding>[]): Rewrite<Finding>[] {
  const rewrites = uses.flatMap(splitRewrite);
  const unexplained = rewrites.filter(({ reason, use }) => reason === REASONS.unexplained.reason && use.parent);
  const keptCache = (use: CacheUse): boolean => (use.counts?.cacheReadTokens ?? 0) >= Math.max(1, countLeftByParent(use));
  // A gateway that moves system-role messages into `system` loses the cache on every turn that adds one, and on no other.
  const suggestsHoisting =
    unexplained.every(({ use }) => use.request.addsSystemMessage) &&
    !uses.some((use) => use.request.addsSystemMessage && keptCache(use));
  if (suggestsHoisting) for (const rewrite of unexplained) rewrite.advice = REASONS.hoisted.advice;
  return rewrites;
}
