import { type CacheLifetime, LIFETIME_MS } from "@/lib/model/cache-rules";
import type { Price } from "@/lib/model/model-table";
import { FIVE_MINUTE_WRITE, findTokenPrice, priceInput } from "../billed";
import type { Policy, PolicyRow } from "../cache-figures";
import { addUsd } from "../figures";
import type { MeteredRequest } from "../metered-request";
import { type CacheUse, countCached, type PlacedEntry, type SeenEntry } from "./cache-use";
import { countPings, EntryClock } from "./entry-clock";

/**
 * Prices the logged traffic again as if every marker had one lifetime. The prompts, the markers' places and the times stay as they
 * were, so only this changes: which of the entries that a request's markers reach are still alive.
 *
 * For example, two calls 18 minutes apart each write the same 1,000 tokens. With an hour, the first write costs more and the
 * second is a read. With pings, four reads of the entry bridge the pause.
 *
 * Invariant: a request's read differs from the logged one only where the policy leaves it another entry than the logged lifetimes
 * do. So what the model cannot explain, such as a warm start or a miss downstream, is never counted as a saving.
 */

type OtherPolicy = Exclude<Policy, "as_logged">;

/** The tokens after the last marker that frame a request. */
const PING_INPUT_TOKENS = 3;

/** Pings go on for an hour, or for as long as they cost less than writing the entry again. */
function findMaxPings({ input, cacheRead }: Price): number {
  const breakEven = cacheRead > 0 ? Math.floor((FIVE_MINUTE_WRITE * input) / cacheRead) - 1 : 0;
  return Math.max(countPings(LIFETIME_MS["1h"]), breakEven);
}

const getTokens = (placed: PlacedEntry | undefined): number => placed?.entry.size?.tokens ?? 0;

/** The input cost of a request as logged. Null if it has no usage or no price. */
function priceAllPasses(request: MeteredRequest): number | null {
  const { usage } = request;
  let usd: number | null = null;
  for (const pass of usage?.iterations ?? []) {
    const price = findTokenPrice(request, pass);
    if (price && !pass.free) usd = addUsd(usd, priceInput(pass, price));
  }
  return usd;
}

/** One request as logged, with the longest `entry` that the logged lifetimes leave it to read. */
interface Baseline {
  /** The price of the request's first pass over its prompt. */
  price: Price | null;
  entry: SeenEntry | undefined;
  /** What the request read beyond that entry was written outside the log, and may have needed an hour's lifetime. */
  mayNeedHour: boolean;
}

/** The tokens that a request would read if `best` were its longest live entry. */
function countRead(
  { request, found }: CacheUse,
  baseline: Baseline,
  best: SeenEntry | undefined,
  lifetime: CacheLifetime,
): number {
  const logged = request.usage?.first.cacheReadTokens ?? 0;
  const rank = (seen: SeenEntry | undefined): number => (seen ? found.indexOf(seen) : -1);
  const warmTokens = request.isSummed ? 0 : Math.max(0, logged - getTokens(baseline.entry));
  const losesWarmTokens = baseline.mayNeedHour && lifetime === "5m";
  if (rank(best) < rank(baseline.entry)) return Math.min(logged, getTokens(best) + (losesWarmTokens ? 0 : warmTokens));
  const kept = losesWarmTokens && baseline.entry?.entry.size !== null ? logged - warmTokens : logged;
  const missedAnyway = logged < getTokens(baseline.entry);
  return best === baseline.entry || missedAnyway ? kept : Math.max(kept, getTokens(best));
}

class PolicyPricer {
  private readonly clock: EntryClock;
  private readonly lifetime: CacheLifetime;
  private extraUsd = 0;
  private pings = 0;

  constructor(private readonly policy: OtherPolicy) {
    this.lifetime = policy === "1h" ? "1h" : "5m";
    this.clock = new EntryClock(this.lifetime);
  }

  add(use: CacheUse, baseline: Baseline): void {
    const { request } = use;
    const first = request.usage?.first;
    const { price } = baseline;
    const isPriced = first && price && !first.free && !request.isContext;
    // The log's own pings have no purpose beside a lifetime of an hour.
    if (this.policy === "1h" && request.isWarmUp && use.counts?.cacheWriteTokens === 0) {
      if (isPriced) this.extraUsd -= priceInput(first, price);
      return;
    }
    const maxPings = this.policy === "keep_alive" && price ? findMaxPings(price) : 0;
    const best = this.clock.findReadable(use, maxPings);
    if (isPriced) {
      // Only the first pass over the prompt changes. A server tool's later passes always write for 5 minutes.
      const cacheReadTokens = Math.min(countRead(use, baseline, best, this.lifetime), countCached(first));
      const cacheWriteTokens = countCached(first) - cacheReadTokens;
      const hourWriteTokens = this.lifetime === "1h" ? cacheWriteTokens : 0;
      const counts = { inputTokens: first.inputTokens, outputTokens: 0, cacheReadTokens, cacheWriteTokens, hourWriteTokens };
      this.extraUsd += priceInput(counts, price) - priceInput(first, price);
      if (maxPings > 0) this.payForPings(use, best, maxPings, price);
    }
    this.clock.record(use, best);
  }

  /** Pings are counted only in a pause that a later request ends. They are paid for even if that request can read nothing. */
  private payForPings(use: CacheUse, best: SeenEntry | undefined, maxPings: number, price: Price): void {
    const kept = use.parent ? use.parent.left.at(-1) : (best ?? use.found.at(-1));
    const pings = kept ? Math.min(maxPings, this.clock.countPingsBefore(use, kept.entry)) : 0;
    this.pings += pings;
    this.extraUsd += pings * (getTokens(kept) * price.cacheRead + PING_INPUT_TOKENS * price.input);
  }

  toRow(loggedUsd: number): PolicyRow {
    return {
      policy: this.policy,
      inputUsd: loggedUsd + this.extraUsd,
      ...(this.policy === "keep_alive" && { pings: this.pings }),
    };
  }
}

const OTHER_POLICIES: OtherPolicy[] = ["5m", "1h", "keep_alive"];

/** One row for each of `POLICIES`. Context-only requests keep entries alive, and are not priced. */
export function pricePolicies(uses: CacheUse[]): PolicyRow[] {
  const counted = uses.filter(({ request }) => !request.isContext);
  const inputUsd = counted.map(({ request }) => priceAllPasses(request)).reduce(addUsd, null);
  const asLogged: PolicyRow = { policy: "as_logged", inputUsd };
  const hasTimes = counted.every(({ request }) => request.startedAt !== null || request.usage === null);
  if (!hasTimes || inputUsd === null) return [asLogged, ...OTHER_POLICIES.map((policy) => ({ policy, inputUsd: null }))];

  const usesHour = uses.some(({ counts }) => (counts?.hourWriteTokens ?? 0) > 0);
  const loggedClock = new EntryClock(null);
  const pricers = OTHER_POLICIES.map((policy) => new PolicyPricer(policy));
  for (const use of uses) {
    const asksForHour = use.markersHidden ? usesHour : use.prompt.markers.some(({ lifetime }) => lifetime === "1h");
    const { request } = use;
    const price = request.usage && findTokenPrice(request, request.usage.first);
    const baseline = { price, entry: loggedClock.findReadable(use, 0), mayNeedHour: asksForHour && use !== uses[0] };
    loggedClock.record(use, baseline.entry);
    for (const pricer of pricers) pricer.add(use, baseline);
  }
  return [asLogged, ...pricers.map((pricer) => pricer.toRow(inputUsd))];
}
