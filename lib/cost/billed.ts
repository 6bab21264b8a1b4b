import type { ModelRules, Price } from "@/lib/model/model-table";
import { rulesOf } from "@/lib/model/models";
import type { TokenCounts, Usage } from "@/lib/model/usage";
import type { MeteredRequest } from "./metered-request";

const FIVE_MINUTE_WRITE = 1.25;
const ONE_HOUR_WRITE = 2;

/** USD for one token, with the request's modifiers applied. Null for a model with no price. */
export function tokenPrice({ price, longPrompt }: ModelRules, counts: TokenCounts, usage: Usage): Price | null {
  const promptTokens = counts.inputTokens + counts.cacheReadTokens + counts.cacheWriteTokens;
  const list = longPrompt && promptTokens > longPrompt.aboveTokens ? longPrompt.price : price;
  if (!list) return null;
  const factor = ((usage.batch ? 0.5 : 1) * (usage.usOnly ? 1.1 : 1) * (usage.fast ? 2 : 1)) / 1e6;
  return { input: list.input * factor, cacheRead: list.cacheRead * factor, output: list.output * factor };
}

export function writeUsd({ cacheWriteTokens, hourWriteTokens }: TokenCounts, price: Price): number {
  return ((cacheWriteTokens - hourWriteTokens) * FIVE_MINUTE_WRITE + hourWriteTokens * ONE_HOUR_WRITE) * price.input;
}

/** Null where the request has no usage, or any of its attempts ran on a model with no price. */
export function billedUsd({ usage, models, model, repriced }: MeteredRequest): number | null {
  if (!usage) return null;
  let usd = 0;
  for (const attempt of usage.attempts) {
    const price = tokenPrice(rulesOf(models, repriced ? model : (attempt.model ?? model)), attempt, usage);
    if (!price) return null;
    usd +=
      attempt.inputTokens * price.input +
      attempt.cacheReadTokens * price.cacheRead +
      writeUsd(attempt, price) +
      attempt.outputTokens * price.output;
  }
  return usd;
}
