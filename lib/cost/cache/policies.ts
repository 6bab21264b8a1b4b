import { type CacheLifetime, LIFETIME_MS } from "@/lib/model/cache-rules";
import type { Price } from "@/lib/model/model-table";
import type { TokenCounts } from "@/lib/model/usage";
import { FIVE_MINUTE_WRITE, findTokenPrice, priceInput } from "../billed";
import { POLICIES, type Policy, type PolicyRow } from "../cache-figures";
import { addUsd } from "../figures";
import type { MeteredRequest } from "../metered-request";
import { type CacheEntry, type CacheUse, countCached, measureGap, type PlacedEntry, type Sighting } from "./cache-use";
import { PARALLEL_MS } from "./judge-read";
import type { PromptPoint } from "./prompt";

/**
 * Prices the logged traffic again as if every marker had one lifetime. The prompts, the markers' places and the times stay as they
 * were, so only this changes: which of the entries that a request's markers reach are still alive.
 *
 * For example, two calls 18 minutes apart each write the same 1,000 tokens. With an hour, the first write costs more and the
 * second is a read. With pings, four reads of the entry bridge the pause.
 *
 * Invariant: under the lifetime that the log really used, every read is the logged one. So what the model cannot explain, such as
 * a warm start or a miss downstream, is carried into every policy and never counted as a saving.
 */

const PING_INTERVAL_MS = 4 * 60_000;
/** The tokens after the last marker that frame a request. */
const PING_INPUT_TOKENS = 3;

/** An entry's times under one policy. `user` is the last request that used the entry. */
interface Timing {
  writtenAt: number | null;
  usedAt: number | null;
  user: CacheUse;
}

const countPings = (gapMs: number): number => Math.max(0, Math.ceil((gapMs - LIFETIME_MS["5m"]) / PING_INTERVAL_MS));

/** Pings go on for an hour, or for as long as they cost less than writing the entry again. */
function findMaxPings({ input, cacheRead }: Price): number {
  const breakEven = cacheRead > 0 ? Math.floor((FIVE_MINUTE_WRITE * input) / cacheRead) - 1 : 0;
  return Math.max(countPings(LIFETIME_MS["1h"]), breakEven);
}

/** A conversation pings with its latest request. Between conversations, a service pings the prefix that they share. */
function wouldPing(lastUser: CacheUse, { parent }: CacheUse): boolean {
  return lastUser.prompt.canPing && (parent === null || lastUser === parent);
}

const getTokens = (placed: PlacedEntry | null | undefined): number => placed?.entry.size?.tokens ?? 0;

class PolicyReplay {
  private readonly timings = new Map<CacheEntry, Timing>();
  private readonly lifetime: CacheLifetime;
  private isFirst = true;
  usd: number | null = null;
  pings = 0;

  /** `usesHour` says whether the log has any one-hour write. */
  constructor(
    private readonly policy: Exclude<Policy, "as_logged">,
    private readonly usesHour: boolean,
  ) {
    this.lifetime = policy === "1h" ? "1h" : "5m";
  }

  add(use: CacheUse): void {
    const { request } = use;
    const price = request.usage && findTokenPrice(request, request.usage.first);
    // The log's own pings have no purpose beside a lifetime of an hour.
    const isLoggedPing = request.isWarmUp && use.counts?.cacheWriteTokens === 0;
    if (isLoggedPing && this.policy === "1h") return;
    const maxPings = this.policy === "keep_alive" && price ? findMaxPings(price) : 0;
    const best = use.found.findLast((sighting) => this.isReadable(sighting, use, maxPings));
    if (!request.isContext && price) {
      this.usd = addUsd(this.usd, this.priceRequest(use, this.countRead(use, best)));
      const kept = use.parent ? use.parent.left.at(-1) : (best ?? use.found.at(-1));
      if (maxPings > 0) this.payForPings(use, kept, maxPings, price);
    }
    this.renew(use, best);
    this.isFirst = false;
  }

  private isReadable({ entry, state }: Sighting, use: CacheUse, maxPings: number): boolean {
    const { request, read, inherited } = use;
    const timing = this.timings.get(entry);
    const wasRead = entry === read?.entry;
    if (!timing || (state === "too_short" && !wasRead)) return false;
    // These reads prove more than the times do: the entry lingered, or its writer's reply had begun.
    if (wasRead && (state === "pending" || (state === "expired" && entry.lifetime === "5m"))) return true;
    const gap = measureGap(timing.usedAt, request.startedAt);
    if (gap > LIFETIME_MS[this.lifetime] && countPings(gap) > (wouldPing(timing.user, use) ? maxPings : 0)) return false;
    const isFresh = timing.writtenAt !== null && measureGap(timing.writtenAt, request.startedAt) < PARALLEL_MS;
    return !isFresh || inherited.some((sighting) => sighting.entry === entry);
  }

  /** The tokens that the request would read, given the longest entry that is readable under the policy. */
  private countRead(use: CacheUse, best: Sighting | undefined): number {
    const { request, predicted, read, found, prompt, markersHidden } = use;
    const logged = request.usage?.first.cacheReadTokens ?? 0;
    const known = found.find(({ entry }) => entry === read?.entry);
    if (!known && logged > getTokens(predicted) && !request.isSummed) {
      // Something outside the log wrote this entry. With an hour's lifetime, that may have been longer ago than 5 minutes.
      const mayNeedHour = markersHidden ? this.usesHour : prompt.markers.some(({ lifetime }) => lifetime === "1h");
      return Math.max(mayNeedHour && this.lifetime === "5m" && !this.isFirst ? 0 : logged, getTokens(best));
    }
    const missedUnexplained = predicted !== null && predicted.state === "live" && logged < getTokens(predicted);
    if (missedUnexplained) return Math.min(logged, getTokens(best));
    // Without counts there are no sizes to subtract, so a lost entry loses the whole read.
    if (request.isSummed && known && best?.entry !== known.entry && found.indexOf(known) > (best ? found.indexOf(best) : -1))
      return Math.min(logged, getTokens(best));
    return best?.entry === known?.entry ? logged : Math.max(0, logged + getTokens(best) - getTokens(known));
  }

  /** Only the first pass over the prompt changes. A server tool's later passes always write for 5 minutes. */
  private priceRequest({ request }: CacheUse, wouldRead: number): number | null {
    const reprice = (counts: TokenCounts): TokenCounts => {
      const cacheReadTokens = Math.min(wouldRead, countCached(counts));
      const cacheWriteTokens = countCached(counts) - cacheReadTokens;
      return { ...counts, cacheReadTokens, cacheWriteTokens, hourWriteTokens: this.lifetime === "1h" ? cacheWriteTokens : 0 };
    };
    return priceAllPasses(request, reprice);
  }

  /** Pings are counted only in a pause that a later request ends. They are paid for even if that request can read nothing. */
  private payForPings({ parent, request }: CacheUse, kept: PlacedEntry | undefined, maxPings: number, price: Price): void {
    const timing = kept && this.timings.get(kept.entry);
    const pinger = parent ?? timing?.user;
    if (!timing || !pinger?.prompt.canPing) return;
    const pings = Math.min(maxPings, countPings(measureGap(pinger.request.startedAt, request.startedAt)));
    this.pings += pings;
    this.usd = addUsd(this.usd, pings * (getTokens(kept) * price.cacheRead + PING_INPUT_TOKENS * price.input));
  }

  private renew(use: CacheUse, best: Sighting | undefined): void {
    const { left, read, found, request, prompt } = use;
    const now = request.startedAt;
    const isWarm = (entry: CacheEntry): boolean => entry === read?.entry && !found.some((sighting) => sighting.entry === entry);
    const isMarked = (entry: CacheEntry, point: PromptPoint): boolean =>
      use.markersHidden || entry !== read?.entry || prompt.markers.some((marker) => marker.point === point);
    for (const { entry, point } of left) {
      // The logged read of an unmarked entry renews it only if that read would have happened under this policy too.
      if (!isWarm(entry) && !isMarked(entry, point)) continue;
      const earlier = this.timings.get(entry);
      const isAlive = earlier && measureGap(earlier.usedAt, now) <= LIFETIME_MS[this.lifetime];
      const writtenAt = isAlive ? earlier.writtenAt : now;
      this.timings.set(entry, { writtenAt: isWarm(entry) ? null : writtenAt, usedAt: now, user: use });
    }
    if (best) this.timings.set(best.entry, { writtenAt: null, usedAt: now, user: use });
  }
}

/** The input cost of a request. `reprice` may change the counts of its first pass. Null if it has no usage or no price. */
function priceAllPasses(request: MeteredRequest, reprice = (counts: TokenCounts): TokenCounts => counts): number | null {
  const { usage } = request;
  let usd: number | null = null;
  for (const pass of usage?.iterations ?? []) {
    const price = findTokenPrice(request, pass);
    if (price && !pass.free) usd = addUsd(usd, priceInput(pass === usage?.first ? reprice(pass) : pass, price));
  }
  return usd;
}

/** One row for each of `POLICIES`. Context-only requests keep entries alive, and are not priced. */
export function pricePolicies(uses: CacheUse[]): PolicyRow[] {
  const counted = uses.filter(({ request }) => !request.isContext);
  const loggedUsd = counted.map((use) => priceAllPasses(use.request)).reduce(addUsd, null);
  const hasTimes = counted.every(({ request }) => request.startedAt !== null || request.usage === null);
  const usesHour = uses.some(({ counts }) => (counts?.hourWriteTokens ?? 0) > 0);
  return POLICIES.map((policy) => {
    if (policy === "as_logged") return { policy, inputUsd: loggedUsd };
    if (!hasTimes || loggedUsd === null) return { policy, inputUsd: null };
    const replay = new PolicyReplay(policy, usesHour);
    for (const use of uses) replay.add(use);
    return { policy, inputUsd: replay.usd ?? 0, ...(policy === "keep_alive" && { pings: replay.pings }) };
  });
}
