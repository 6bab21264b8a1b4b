import { groupBy, sumBy } from "@/lib/base/maps";
import type { CacheFaultName } from "@/lib/model/cache-faults";
import { LIFETIME_MS } from "@/lib/model/cache-rules";
import type { Price } from "@/lib/model/model-table";
import type { TokenCounts } from "@/lib/model/usage";
import { FIVE_MINUTE_WRITE, findTokenPrice, priceCacheWrites, priceInput } from "../billed";
import { WORTHWHILE_SHARE } from "../cache-figures";
import { type CacheUse, countCached, countPrompt, findFirstChange, measureGap } from "./cache-use";
import { type FaultSite, getFaultKey } from "./faults";
import { type SharedPrefix, SharedPrefixes } from "./shared-prefixes";
import { measurePoint } from "./sizes";

/**
 * Finds the tokens that a request paid for in full although they had just been sent, because no marker was where it should be.
 * Unlike a rewrite, such a *missed read* was never in the cache, so its size and its cost are estimates.
 *
 * For example, a client marks only `system`. Turn 2 sends turn 1's 1,000 tokens of messages again as plain input, which a marker
 * on the newest message would have made a read.
 *
 * Invariant: a token is never both a rewrite and a missed read. A fault that costs under a tenth of the input is left out.
 */

export interface MissedRead<Finding = unknown> extends FaultSite<Finding> {
  tokens: number;
  /** The part of `tokens` that the request wrote to the cache, for an entry that nothing could read. */
  writtenTokens: number;
  /** What a read would have saved. */
  usd: number | null;
}

type Candidate = Pick<MissedRead, "cause" | "belongsAt" | "prefixTokens" | "tokens"> & { shared?: SharedPrefix };

/** Where a model's minimum is not known, advice waits for the largest minimum that any model has. */
const LARGEST_MINIMUM = 4096;
/** An estimated size must exceed the minimum by this factor before a marker is said to have been ignored. */
const ESTIMATE_MARGIN = 1.25;
/** No text has more characters a token. If the counts say so, the logger has left the cached tokens out. */
const MAX_CHARACTERS_PER_TOKEN = 12;
/** A missed read that is a smaller share of its prompt is not counted. */
const MIN_SHARE_OF_PROMPT = 0.05;
/** Only for deciding whether a fault on a model with no price is worth advice. */
const TYPICAL_PRICE: Price = { input: 3e-6, cacheRead: 3e-7, output: 0 };

const getMinimum = ({ prompt }: CacheUse): number => prompt.minimum ?? LARGEST_MINIMUM;

/** Why a request with markers cached nothing. Null if it cached something, or if the log cannot tell. */
export function explainIdleMarkers(use: CacheUse): "too_short" | "no_effect" | null {
  const { prompt, counts } = use;
  const last = prompt.markers.at(-1);
  if (!last || !counts || countCached(counts) > 0 || prompt.fidelity !== "exact") return null;
  if (countPrompt(counts) * MAX_CHARACTERS_PER_TOKEN < prompt.end.characters) return null;
  const tokens = measurePoint(use, last.point)?.tokens ?? 0;
  // The rest of the prompt is the only room for error, so a marker near the end needs little margin.
  const margin = Math.min(tokens * (1 - 1 / ESTIMATE_MARGIN), 2 * (countPrompt(counts) - tokens) + 10);
  if (tokens - margin >= getMinimum(use)) return "no_effect";
  return prompt.minimum === null ? null : "too_short";
}

/** The size of the parent's prompt, if this request repeats it unchanged and soon enough for a cache entry. Otherwise 0. */
function countRepeated({ request, parent }: CacheUse): number {
  if (!parent?.counts || findFirstChange(request) !== Infinity) return 0;
  return measureGap(parent.request.startedAt, request.startedAt) <= LIFETIME_MS["5m"] ? countPrompt(parent.counts) : 0;
}

function findInConversation(use: CacheUse, counts: TokenCounts): Candidate | null {
  const repeated = countRepeated(use);
  const last = use.prompt.markers.at(-1)?.point;
  if (repeated < getMinimum(use) || (last?.characters ?? 0) >= (use.parent?.prompt.end.characters ?? 0)) return null;
  let cause: CacheFaultName = "cache_marker_missing";
  if (last) cause = last.message < 0 ? "cache_messages_unmarked" : "cache_marker_left_behind";
  return { cause, belongsAt: null, prefixTokens: repeated, tokens: Math.min(repeated - countCached(counts), counts.inputTokens) };
}

/** `accounted` is how much of the prompt's start was read, or is a rewrite. */
function findBetweenConversations(use: CacheUse, accounted: number, prefixes: SharedPrefixes): Candidate | null {
  const { markers } = use.prompt;
  const toCandidate = (cause: CacheFaultName, shared: SharedPrefix): Candidate | null => {
    const { point, tokens } = shared;
    return tokens < getMinimum(use)
      ? null
      : { cause, belongsAt: point, prefixTokens: tokens, tokens: tokens - accounted, shared };
  };
  const same = prefixes.findSame(use);
  const alike = prefixes.findAlike(use, same);
  // A new marker is the smaller change, so text should move only if that gains much more.
  const gainsMuchMore = alike && alike.tokens - accounted > 2 * ((same?.tokens ?? 0) - accounted);
  if (gainsMuchMore) return toCandidate("cache_prefix_varies", alike);
  if (!same || markers.some(({ point }) => point === same.point)) return null;
  const last = markers.at(-1)?.point;
  if (!last) return toCandidate("cache_marker_missing", same);
  return toCandidate(last.characters > same.point.characters ? "cache_marker_after_varying" : "cache_marker_left_behind", same);
}

/** For markers that did nothing: the marked prefix counts as missed if an earlier request had marked some of it too. */
class IdleMarkers {
  private readonly markedAt = new Map<number, number | null>();

  assess(use: CacheUse, cause: CacheFaultName): Candidate {
    const { request, prompt, predicted } = use;
    const measure = (point = prompt.end): number => measurePoint(use, point)?.tokens ?? 0;
    const lifetime = LIFETIME_MS[prompt.markers[0]?.lifetime ?? "5m"];
    const repeated = prompt.reachable.findLast((point) => {
      const markedAt = this.markedAt.get(point.key);
      return point === predicted?.point || (markedAt !== undefined && measureGap(markedAt, request.startedAt) <= lifetime);
    });
    for (const { point } of prompt.markers) this.markedAt.set(point.key, request.startedAt);
    return {
      cause,
      belongsAt: null,
      prefixTokens: measure(prompt.markers.at(-1)?.point),
      tokens: repeated ? measure(repeated) : 0,
    };
  }
}

/** The requests whose conversation went on to cache something. A prompt that is only too short at first is no fault. */
function findOutgrown(uses: CacheUse[]): Set<CacheUse> {
  const outgrown = new Set<CacheUse>();
  for (const use of uses.toReversed()) if (use.parent && (use.left.length > 0 || outgrown.has(use))) outgrown.add(use.parent);
  return outgrown;
}

/** Plain input could have been read, but someone must first have written it, at a premium. `newTokens` is that part. */
function priceMissedRead({ tokens, writtenTokens }: MissedRead, newTokens: number, counts: TokenCounts, price: Price): number {
  const writePrice = writtenTokens > 0 ? priceCacheWrites(counts, price) / counts.cacheWriteTokens : 0;
  const paid = writtenTokens * writePrice + (tokens - writtenTokens) * price.input;
  return paid - tokens * price.cacheRead - newTokens * (FIVE_MINUTE_WRITE - 1) * price.input;
}

interface Weighed<Finding> {
  missed: MissedRead<Finding>;
  /** `missed.usd`, or that at a typical price. */
  worth: number;
  shared?: SharedPrefix;
}

function listCandidates<Finding>(uses: CacheUse<Finding>[], countRewritten: (use: CacheUse) => number): Weighed<Finding>[] {
  const prefixes = new SharedPrefixes(uses);
  const idleMarkers = new IdleMarkers();
  const outgrown = findOutgrown(uses);
  const missedTokens = new Map<CacheUse | null, number>();

  function findCandidate(use: CacheUse, counts: TokenCounts, accounted: number): Candidate | null {
    // Whether an agent should start to use the cache depends on real sizes and pauses, which a test run does not have.
    if (use.request.isSimulated && use.prompt.markers.length === 0) return null;
    const idle = explainIdleMarkers(use);
    if (idle === "no_effect") return idleMarkers.assess(use, "cache_marker_ignored");
    if (!idle && use.prompt.markers.length > 0 && countCached(counts) === 0) return null;
    const tooShort = idle && !outgrown.has(use) ? idleMarkers.assess(use, "cache_marker_too_short") : null;
    const candidate =
      (use.parent ? findInConversation(use, counts) : findBetweenConversations(use, accounted, prefixes)) ?? tooShort;
    return candidate && candidate.tokens >= countPrompt(counts) * MIN_SHARE_OF_PROMPT ? candidate : null;
  }

  return uses.flatMap((use) => {
    const { request, counts, prompt, markersHidden } = use;
    const accounted = (counts?.cacheReadTokens ?? 0) + countRewritten(use);
    const isShown = counts && request.isTurn && prompt.fidelity === "exact" && !markersHidden;
    const candidate = isShown && findCandidate(use, counts, accounted);
    prefixes.remember(use);
    if (!candidate || !request.usage) return [];

    const { shared, ...site } = candidate;
    const writtenTokens = use.parent ? 0 : Math.max(0, Math.min(site.tokens, countCached(counts) - accounted));
    const missed: MissedRead<Finding> = { use, writtenTokens, usd: null, ...site };
    const newTokens = use.parent ? Math.max(0, site.tokens - (missedTokens.get(use.parent) ?? 0)) : 0;
    missedTokens.set(use, site.tokens);
    const price = findTokenPrice(request, request.usage.first);
    const worth = priceMissedRead(missed, newTokens, counts, price ?? TYPICAL_PRICE);
    missed.usd = price && worth;
    return { missed, worth, shared };
  });
}

/** `countRewritten` gives a request's rewritten tokens. The result is grouped by fault, and leaves out context-only requests. */
export function findMissedReads<Finding>(
  uses: CacheUse<Finding>[],
  countRewritten: (use: CacheUse) => number,
): MissedRead<Finding>[] {
  const inputWorth = sumBy(uses, ({ request }) => {
    const { usage, isContext } = request;
    return usage && !isContext ? priceInput(usage.first, findTokenPrice(request, usage.first) ?? TYPICAL_PRICE) : 0;
  });
  const candidates = listCandidates(uses, countRewritten);
  return [...groupBy(candidates, ({ missed }) => getFaultKey(missed)).values()].flatMap((group) => {
    const counted = group.filter(({ missed }) => !missed.use.request.isContext);
    const [first] = counted;
    if (!first) return [];
    const { cause } = first.missed;
    // One repeat is no habit. A marker that does nothing is worth knowing about at once.
    const isHabit = group.length >= 2 || cause === "cache_marker_too_short";
    const isWorthAdvice = isHabit && sumBy(counted, ({ worth }) => worth) >= inputWorth * WORTHWHILE_SHARE;
    if (!isWorthAdvice && cause !== "cache_marker_ignored") return [];
    first.missed.divergence = first.shared?.findDivergence();
    return counted.map(({ missed }) => missed);
  });
}
