import type { AnalysedRequest, Analysis, Conversation } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { groupBy } from "@/lib/base/maps";
import type { Cause } from "@/lib/causes/causes";
import { computeBilledUsd } from "@/lib/cost/billed";
import type { CacheAccount } from "@/lib/cost/cache/account";
import type { CacheUse } from "@/lib/cost/cache/cache-use";
import type { MissedRead } from "@/lib/cost/cache/missed-reads";
import type { Rewrite } from "@/lib/cost/cache/rewrites";
import type { MeteredRequest } from "@/lib/cost/metered-request";
import { type Pricing, priceLog } from "@/lib/cost/price-log";
import type { PricedRequest } from "../examination";
import { type CacheContext, mergeContext } from "./cache-context";
import { type Metered, preferRealConversations } from "./metering";

/** The meters of each conversation of an analysis, by the conversation's index. */
export type Meters = Map<Exchange, Metered>[];

const findMeter = (meters: Meters, { conversation, exchange }: AnalysedRequest): Metered | undefined =>
  meters[conversation.index]?.get(exchange);

/** Prices the given conversations as if the log had no others. With a `context` of null, the prompt cache is left out. */
export function priceConversationsOf(
  { requests }: Analysis,
  conversations: Conversation[],
  meters: Meters,
  context: CacheContext | null,
): Pricing<Finding<Cause>> {
  const counted = new Set(preferRealConversations(conversations, isSynthetic));
  const byConversation = [...counted].map(({ index }) => [...(meters[index]?.values() ?? [])]);
  if (context === null) return priceLog(byConversation, []);
  const inOrder = requests.flatMap((request) => (counted.has(request.conversation) && findMeter(meters, request)) || []);
  return priceLog(byConversation, mergeContext(inOrder, context));
}

interface CacheIndex {
  uses: Map<MeteredRequest, CacheUse>;
  rewrites: Map<MeteredRequest, Rewrite[]>;
  missed: Map<MeteredRequest, MissedRead>;
}

function indexByRequest({ uses, rewrites, missed }: CacheAccount): CacheIndex {
  return {
    uses: new Map(uses.map((use) => [use.request, use])),
    rewrites: groupBy(rewrites, ({ use }) => use.request),
    missed: new Map(missed.map((site) => [site.use.request, site])),
  };
}

/** Returns a lookup of one request's costs. Only the session screen needs it, so its index is built on first use. */
export function createRequestPricer(meters: Meters, cache: CacheAccount): (request: AnalysedRequest) => PricedRequest {
  let index: CacheIndex | undefined;
  return (request) => {
    index ??= indexByRequest(cache);
    const metered = findMeter(meters, request);
    return {
      billedUsd: metered ? computeBilledUsd(metered) : null,
      cacheUse: metered && index.uses.get(metered),
      rewrites: (metered && index.rewrites.get(metered)) ?? [],
      missed: metered && index.missed.get(metered),
    };
  };
}
