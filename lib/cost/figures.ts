import type { Effort } from "@/lib/model/vocabulary";

/** Billed, measured and estimated figures. The three kinds are never added up without saying so. */

/** A figure's method: the formula in words, and the sums that give the figure by hand. Holds no text from a log. */
export interface Formula {
  expression: string;
  inputs: { label: string; value: string }[];
  caveats: string[];
}

/** Estimated extra output, and measured cache rewrites. Dollars are null where no part has a price. */
export interface Charges {
  extraOutputTokens: number;
  extraOutputTokensIfEnforced: number;
  extraOutputUsd: number | null;
  rewrittenTokens: number;
  rewriteUsd: number | null;
}

export const NO_EXTRA_OUTPUT = { extraOutputTokens: 0, extraOutputTokensIfEnforced: 0, extraOutputUsd: null };
export const NO_CHARGES: Charges = { ...NO_EXTRA_OUTPUT, rewrittenTokens: 0, rewriteUsd: null };
export const CHARGES = Object.keys(NO_CHARGES) as (keyof Charges)[];

/** The turns that one model served at one effort level. */
export interface EffortRow extends Pick<Charges, keyof typeof NO_EXTRA_OUTPUT> {
  effort: Effort;
  model: string | null;
  turns: number;
  outputTokens: number;
}

export interface WhatIfFigure {
  tokens: number;
  /** As a fraction of the clean baseline. */
  increase: number;
  /** Only for `xhigh`, which has no published figure: the tokens at `high` and at `max`. */
  range: [number, number] | null;
}

/** The estimated extra output, had every turn run at this level. */
export interface WhatIfRow {
  effort: Effort;
  once: WhatIfFigure;
  everyTurn: WhatIfFigure;
  /** The losses of this log, paid or not, each capped as its estimate is; 0 where nothing was lost. */
  asLogged: WhatIfFigure;
}

export interface RewriteRow {
  /** A cause, or a reason that is no finding, such as `cache_expired`, `model_changed` or `cache_unexplained`. */
  reason: string;
  label: string;
  /** What happened and what to do, where no finding says so. It holds no text from the log. */
  advice: string[];
  /** The distinct `cache_miss_reason`s that the API gave on these turns. Log text. */
  apiReasons: string[];
  turns: number;
  tokens: number;
  usd: number | null;
}

/** The API's documented words for a cache miss. Any other is text from the log. */
export const CACHE_MISS_REASONS = [
  "model_changed",
  "system_changed",
  "tools_changed",
  "messages_changed",
  "previous_message_not_found",
  "unavailable",
];

export interface SampleStats {
  turns: number;
  mean: number | null;
  /** The sample's standard deviation. */
  deviation: number;
}

/** The user's own turns with a fresh loss against those without. A comparison, not an experiment. */
export interface OwnComparison {
  model: string | null;
  effort: Effort;
  measure: "outputTokens" | "thinkingTokens";
  withLoss: SampleStats;
  withoutLoss: SampleStats;
  /** The difference of means with its 95% interval; null with too few turns. */
  difference: { mean: number; low: number; high: number } | null;
}

export interface CostTotals extends Charges {
  /** Over the priced requests only; null where no request has both usage and a price. */
  billedUsd: number | null;
  unpricedRequests: number;
  /** Turns whose usage the log lacks. They add nothing to any figure. */
  turnsWithoutUsage: number;
  outputTokens: number;
}

export const COST_TOTALS = ["billedUsd", "unpricedRequests", "turnsWithoutUsage", "outputTokens", ...CHARGES] as const;

export interface CostFigures extends CostTotals {
  /** Turns at which a block became unreadable for the first time. */
  lossTurns: number;
  /** Output less the estimate. */
  baselineOutputTokens: number;
  byEffort: EffortRow[];
  whatIf: WhatIfRow[];
  rewrites: RewriteRow[];
  comparison: OwnComparison[];
  formulas: Record<"billed" | "extraOutput" | "ifEnforced" | "whatIf" | "rewrites" | "comparison", Formula>;
}

/** A sum in which unpriced parts add nothing, and which stays null until one part has a price. */
export function addUsd(sum: number | null, usd: number | null): number | null {
  return usd === null ? sum : (sum ?? 0) + usd;
}
