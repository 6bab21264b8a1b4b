import type { Price } from "@/lib/model/model-table";
import { rulesOf } from "@/lib/model/models";
import type { Iteration, TokenCounts } from "@/lib/model/usage";
import type { MeteredRequest } from "./metered-request";

export const FIVE_MINUTE_WRITE = 1.25;
export const ONE_HOUR_WRITE = 2;
export const USD_PER_WEB_SEARCH = 0.01;

/** USD for one token of an iteration, with the request's modifiers applied. Null for a model with no price. */
export function tokenPrice(request: MeteredRequest, iteration: Iteration): Price | null {
  const { usage, models, repriced, regional } = request;
  const model = repriced ? request.model : (iteration.model ?? request.model);
  const { price, longPrompt, regionalPremium } = rulesOf(models, model);
  const promptTokens = iteration.inputTokens + iteration.cacheReadTokens + iteration.cacheWriteTokens;
  const list = longPrompt && promptTokens > longPrompt.aboveTokens ? longPrompt.price : price;
  if (!list) return null;
  const resident = usage?.usOnly || (regional && regionalPremium);
  const factor = ((usage?.batch ? 0.5 : 1) * (resident ? 1.1 : 1) * (usage?.fast ? 2 : 1)) / 1e6;
  return { input: list.input * factor, cacheRead: list.cacheRead * factor, output: list.output * factor };
}

export function writeUsd({ cacheWriteTokens, hourWriteTokens }: TokenCounts, price: Price): number {
  return ((cacheWriteTokens - hourWriteTokens) * FIVE_MINUTE_WRITE + hourWriteTokens * ONE_HOUR_WRITE) * price.input;
}

/** Null where the request has no usage, or any of its iterations ran on a model with no price. */
export function billedUsd(request: MeteredRequest): number | null {
  if (!request.usage) return null;
  let usd = request.usage.webSearches * USD_PER_WEB_SEARCH;
  for (const iteration of request.usage.iterations.filter(({ free }) => !free)) {
    const price = tokenPrice(request, iteration);
    if (!price) return null;
    usd +=
      iteration.inputTokens * price.input +
      iteration.cacheReadTokens * price.cacheRead +
      writeUsd(iteration, price) +
      iteration.outputTokens * price.output;
  }
  return usd;
}
