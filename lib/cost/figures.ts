import type { Effort } from "@/lib/model/api-terms";
import type { CacheFigures } from "./cache-figures";

/**
 * The cost figures that reports and screens show. There are three sorts, which are never added together without saying so:
 * billed (`usage` times list prices), measured (cache rewrites) and estimated (extra output, and missed cache reads).
 */

/** How a figure was computed: the formula in words, and the arithmetic to check it by hand. Holds no text from the log. */
export interface Formula {
  expression: string;
  inputs: { label: string; value: string }[];
  caveats: string[];
}

/** What a finding or a log cost: extra output, cache rewrites and missed reads. Dollars are null if nothing has a price. */
export interface Charges {
  extraOutputTokens: number;
  extraOutputTokensIfEnforced: number;
  extraOutputUsd: number | null;
  rewrittenTokens: number;
  rewriteUsd: number | null;
  /** An estimate of the tokens that a better cache marker would have read, and of what that would have saved. */
  missedTokens: number;
  missedUsd: number | null;
}

export const NO_EXTRA_OUTPUT = { extraOutputTokens: 0, extraOutputTokensIfEnforced: 0, extraOutputUsd: null };
export const NO_CHARGES: Charges = { ...NO_EXTRA_OUTPUT, rewrittenTokens: 0, rewriteUsd: null, missedTokens: 0, missedUsd: null };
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
  /** As a fraction of the output of a clean run. */
  increase: number;
  /** Only for `xhigh`, which has no published figure: the tokens at `high` and at `max`. */
  range: [number, number] | null;
}

/** The estimated extra output if every turn had run at this effort level. */
export interface WhatIfRow {
  effort: Effort;
  once: WhatIfFigure;
  everyTurn: WhatIfFigure;
  /** For this log's own losses, both paid and at risk, each under its cap. 0 if nothing was lost. */
  asLogged: WhatIfFigure;
}

export interface RewriteRow {
  /** A cause, or a reason that has no finding, such as `cache_expired`, `model_changed` or `cache_unexplained`. */
  reason: string;
  label: string;
  /** The tokens are charged to findings. The rows without a finding are the remainder of the total. */
  hasFinding: boolean;
  /** What happened and what to do, for a reason that has no finding. Holds no text from the log. */
  advice: string[];
  /** The distinct `cache_miss_reason` values that the API gave on these turns. These are text from the log. */
  apiReasons: string[];
  turns: number;
  tokens: number;
  /** Some of the tokens are those of another conversation's entry whose size no `usage` gave. */
  estimated: boolean;
  usd: number | null;
}

/** The documented values of `cache_miss_reason`. Any other value must be treated as text from the log. */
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

/**
 * Compares this log's turns that lost thinking with its turns that did not. It is an observation, not a controlled experiment.
 */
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
  /** The sum over the requests that have both usage and a price. Null if none has. */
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
  /** The output of a clean run: `outputTokens` minus `extraOutputTokens`. */
  baselineOutputTokens: number;
  byEffort: EffortRow[];
  whatIf: WhatIfRow[];
  rewrites: RewriteRow[];
  cache: CacheFigures;
  comparison: OwnComparison[];
  formulas: Record<
    "billed" | "extraOutput" | "ifEnforced" | "whatIf" | "rewrites" | "missed" | "policies" | "comparison",
    Formula
  >;
}

/** Adds dollars where null means no price. The sum stays null until some part has a price. */
export function addUsd(sum: number | null, usd: number | null): number | null {
  return usd === null ? sum : (sum ?? 0) + usd;
}

/** Adds measured cache rewrites to two estimates, extra output and missed cache reads. Tokens with no price add nothing. */
export function sumWaste(charges: Pick<Charges, "extraOutputUsd" | "rewriteUsd" | "missedUsd">): number {
  return (charges.extraOutputUsd ?? 0) + (charges.rewriteUsd ?? 0) + (charges.missedUsd ?? 0);
}

/** A rewrite is measured from usage, unless it rests on another conversation's entry whose size no usage gave. */
export const getRewriteBasis = ({ rewrites }: Pick<CostFigures, "rewrites">): "measured" | "partly estimated" =>
  rewrites.some(({ estimated }) => estimated) ? "partly estimated" : "measured";
