import type { Effort } from "./vocabulary";

/** Billed, measured and estimated figures. The three kinds are never added up without saying so. */

/** A figure's method: the formula in words and the numbers that went into it. Holds no text from a log. */
export interface Formula {
  expression: string;
  inputs: { label: string; value: string }[];
  caveats: string[];
}

/** The turns that one model served at one effort level. Extra tokens are estimates. */
export interface EffortRow {
  effort: Effort;
  model: string | null;
  turns: number;
  outputTokens: number;
  extraOutputTokens: number;
  extraOutputTokensIfEnforced: number;
  /** Null for a model with no price. */
  extraOutputUsd: number | null;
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
  /** At the rate of loss in this log, paid or not; 0 where nothing was lost. */
  asLogged: WhatIfFigure;
}

export interface RewriteRow {
  /** A cause, `cache_expired`, `model_changed` or `cache_unexplained`. */
  reason: string;
  label: string;
  turns: number;
  tokens: number;
  usd: number | null;
}

export interface SampleStats {
  turns: number;
  mean: number | null;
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

export interface CostTotals {
  /** Over the priced requests only; null where no request has both usage and a price. */
  billedUsd: number | null;
  unpricedRequests: number;
  /** Turns whose usage the log lacks. They add nothing to any figure. */
  turnsWithoutUsage: number;
  outputTokens: number;
  extraOutputTokens: number;
  extraOutputTokensIfEnforced: number;
  extraOutputUsd: number | null;
  /** Cache rewrites for all reasons. */
  rewrittenTokens: number;
  rewriteUsd: number | null;
}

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
