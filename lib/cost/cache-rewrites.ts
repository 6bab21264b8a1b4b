import { countCachedTokens, countRewrittenTokens } from "@/lib/model/usage";
import { findTokenPrice, priceCacheWrites } from "./billed";
import { type CacheEntry, countUnexpired, findEntryBefore, updateEntries } from "./cache-state";
import type { MeteredRequest, RewriteReason } from "./metered-request";

/**
 * Measures the tokens that a turn wrote to the prompt cache although its parent had cached them, and assigns them to reasons.
 *
 * The count is measured: the parent left 10,000 tokens cached and this turn read 4,000, so up to 6,000 were rewritten. The split is
 * modelled: if an edit follows the cache entry that ends at token 7,000, it explains 3,000, and the other 3,000 need another reason.
 *
 * Invariant: the tokens of a turn's reasons add up to its measured count.
 */

/** The part of one turn's rewritten tokens that has one reason. `usd` is the cost of writing them minus that of reading them. */
export interface Rewrite<Finding> extends RewriteReason<Finding> {
  turn: MeteredRequest<Finding>;
  tokens: number;
  usd: number | null;
}

const EXPIRED = {
  reason: "cache_expired",
  label: "The cache had expired",
  advice:
    "The cache lasts 5 minutes from its last use. With a ttl of 1h in cache_control it lasts an hour, but writes cost more.",
};

const EXPIRED_BEFORE_THE_CHANGE = {
  ...EXPIRED,
  advice:
    "The part of the prompt before a change was written again too, because the older cache entry for that part had expired. Without the change, the request would have read a newer, longer entry.",
};

const UNEXPLAINED = {
  reason: "cache_unexplained",
  label: "Unexplained",
  advice:
    "The logged requests do not explain these cache writes. Look downstream, for a gateway that changes requests or spreads them over accounts or regions, and at any part that this log leaves out.",
};

const BEFORE_THE_CHANGE = {
  ...UNEXPLAINED,
  advice:
    "The part of the prompt before a change was written again too, which the change does not explain. Either there was no cache_control marker within 20 blocks after that part, or something downstream, such as a gateway, lost the cache.",
};

const WITH_SYSTEM_MESSAGES =
  "The requests do not explain these cache writes, but they happen on exactly the turns that add a system-role message. Look downstream: a gateway may be moving those messages into the system prompt.";

/** How many tokens the request wrote to the cache that its parent had already cached. */
export function countRewrittenByRequest({ isTurn, parent, usage }: MeteredRequest): number {
  return isTurn && parent ? countRewrittenTokens(parent.usage, usage) : 0;
}

/**
 * The possible reasons in order of precedence, each with the token position from which it applies. A reason gets the rewritten
 * tokens from that position onward that no earlier reason took.
 */
function listReasons<Finding>(turn: MeteredRequest<Finding>, cached: CacheEntry): [from: number, RewriteReason<Finding>][] {
  const { startedAt, modelChange, edit, cacheOnlyChange } = turn;
  const reasons: [number, RewriteReason<Finding>][] = [[countUnexpired(cached, startedAt), EXPIRED]];
  if (modelChange) return [...reasons, [0, modelChange]];
  let intact: CacheEntry | null = cached;
  for (const change of [edit, cacheOnlyChange]) {
    if (!change) continue;
    intact = findEntryBefore(intact, change.from);
    reasons.push([intact?.tokens ?? 0, change]);
  }
  if (intact === cached) return [...reasons, [0, UNEXPLAINED]];
  return [...reasons, [intact ? countUnexpired(intact, startedAt) : 0, EXPIRED_BEFORE_THE_CHANGE], [0, BEFORE_THE_CHANGE]];
}

function splitRewriteByReason<Finding>(turn: MeteredRequest<Finding>, cached: CacheEntry | null): Rewrite<Finding>[] {
  const rewritten = countRewrittenByRequest(turn);
  if (rewritten === 0 || !turn.usage || !cached) return [];
  const { first } = turn.usage;
  const price = findTokenPrice(turn, first);
  const usdPerToken = price && priceCacheWrites(first, price) / first.cacheWriteTokens - price.cacheRead;
  let end = first.cacheReadTokens + rewritten;
  return listReasons(turn, cached).flatMap(([from, reason]) => {
    const tokens = end - Math.max(from, first.cacheReadTokens);
    if (tokens <= 0) return [];
    end -= tokens;
    return { turn, tokens, usd: usdPerToken === null ? null : tokens * usdPerToken, ...reason };
  });
}

/** All of one conversation's rewritten tokens, by turn and reason. */
export function findRewrites<Finding>(requests: MeteredRequest<Finding>[]): Rewrite<Finding>[] {
  const entries = new Map<MeteredRequest | null, CacheEntry | null>();
  const rewrites = requests.flatMap((request) => {
    const cached = entries.get(request.parent) ?? null;
    entries.set(request, updateEntries(cached, request));
    return splitRewriteByReason(request, cached);
  });
  const unexplained = rewrites.filter(({ advice }) => advice === UNEXPLAINED.advice);
  const keptCache = (turn: MeteredRequest): boolean =>
    Boolean(
      turn.parent?.usage && turn.usage && turn.usage.first.cacheReadTokens >= Math.max(1, countCachedTokens(turn.parent.usage)),
    );
  // A gateway that moves system-role messages into `system` loses the cache on every turn that adds one, and on no other.
  const suggestsHoisting =
    unexplained.every(({ turn }) => turn.addsSystemMessage) &&
    !requests.some((turn) => turn.addsSystemMessage && keptCache(turn));
  if (suggestsHoisting) for (const rewrite of unexplained) rewrite.advice = WITH_SYSTEM_MESSAGES;
  return rewrites;
}
