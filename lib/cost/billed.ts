import type { Price } from "@/lib/model/model-table";
import { getModelRules } from "@/lib/model/models";
import type { Iteration, TokenCounts } from "@/lib/model/usage";
import type { MeteredRequest } from "./metered-request";

/** The price of a cache write, as a multiple of the input price. */
export const FIVE_MINUTE_WRITE = 1.25;
export const ONE_HOUR_WRITE = 2;
export const USD_PER_WEB_SEARCH = 0.01;

/**
 * The USD price of one token in an iteration (one model call within a request), after the request's discounts and premiums. Null
 * if the model has no price.
 */
export function findTokenPrice(request: MeteredRequest, iteration: Iteration): Price | null {
  const { usage, models, repriced, regional } = request;
  const model = repriced ? request.model : (iteration.model ?? request.model);
  const { price, longPrompt, regionalPremium } = getModelRules(models, model);
  const promptTokens = iteration.inputTokens + iteration.cacheReadTokens + iteration.cacheWriteTokens;
  const listPrice = longPrompt && promptTokens > longPrompt.aboveTokens ? longPrompt.price : price;
  if (!listPrice) return null;
  const batchFactor = usage?.batch ? 0.5 : 1;
  const regionFactor = usage?.usOnly || (regional && regionalPremium) ? 1.1 : 1;
  const speedFactor = usage?.fast ? 2 : 1;
  // List prices are per million tokens.
  const factor = (batchFactor * regionFactor * speedFactor) / 1e6;
  return { input: listPrice.input * factor, cacheRead: listPrice.cacheRead * factor, output: listPrice.output * factor };
}

export function priceCacheWrites({ cacheWriteTokens, hourWriteTokens }: TokenCounts, price: Price): number {
  return ((cacheWriteTokens - hourWriteTokens) * FIVE_MINUTE_WRITE + hourWriteTokens * ONE_HOUR_WRITE) * price.input;
}

/** The cost of everything but the output. */
export function priceInput(counts: TokenCounts, price: Price): number {
  return counts.inputTokens * price.input + counts.cacheReadTokens * price.cacheRead + priceCacheWrites(counts, price);
}

/** What the request cost. Null if it has no usage, or if any of its iterations ran on a model with no price. */
export function computeBilledUsd(request: MeteredRequest): number | null {
  if (!request.usage) return null;
  let usd = request.usage.webSearches * USD_PER_WEB_SEARCH;
  for (const iteration of request.usage.iterations.filter(({ free }) => !free)) {
    const price = findTokenPrice(request, iteration);
    if (!price) return null;
    usd += priceInput(iteration, price) + iteration.outputTokens * price.output;
  }
  return usd;
}
