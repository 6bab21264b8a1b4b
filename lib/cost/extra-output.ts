import { groupBy, sumBy } from "@/lib/base/maps";
import type { Effort } from "@/lib/model/api-terms";
import type { MeteredRequest } from "./metered-request";

/**
 * Estimates the extra output that lost thinking causes, as the model has to work the same things out again.
 *
 * The rate depends on the effort level and on how often thinking was lost. At `high`, one loss adds 4.5% to a conversation's
 * output and a loss on every turn adds 10.3%. So a conversation with one loss and 10,450 output tokens has about 450 extra.
 */

/** Anthropic's published increase in output over a clean session. From one coding benchmark, with wide error margins. */
const PUBLISHED = {
  low: { once: 0.025, everyTurn: 0.046 },
  medium: { once: 0.039, everyTurn: 0.097 },
  high: { once: 0.045, everyTurn: 0.103 },
  max: { once: 0.201, everyTurn: 0.671 },
};

/**
 * The increase as a fraction. `frequency` is 0 for one loss, and 1 for a loss on every turn but the first. The straight line
 * between the two published rates is our own assumption.
 */
export function interpolateRate(effort: Effort, frequency: number): number {
  if (effort === "xhigh") return (interpolateRate("high", frequency) + interpolateRate("max", frequency)) / 2;
  const { once, everyTurn } = PUBLISHED[effort];
  return once + frequency * (everyTurn - once);
}

function measureFrequency(lossTurns: number, turns: number): number {
  return turns <= 2 ? 0 : Math.min(1, Math.max(0, (lossTurns - 1) / (turns - 2)));
}

export const countOutput = (turn: MeteredRequest): number => turn.usage?.outputTokens ?? 0;

/** `paidFor`: thinking that was lost. `atRiskFor`: thinking that would be lost if the API enforced its signatures. */
export type EstimateKind = "paidFor" | "atRiskFor";

export interface Estimate {
  kind: EstimateKind;
  turns: number;
  /** The turns at which some block was lost for the first time. */
  lossTurns: number;
  /** See `interpolateRate`. */
  frequency: number;
  /** The conversation's output tokens at each effort level that it used. */
  outputByEffort: [Effort, number][];
  uncapped: number;
  /** The output from the first loss onward. The estimate cannot exceed it, since earlier output was not caused by the loss. */
  cap: number;
  /** The output of a clean run, to which the rate applies. For a paid loss that is the logged output minus the estimate. */
  baseline: number;
  /** The estimate: the lesser of `uncapped` and `cap`, rounded. */
  tokens: number;
  /** Each turn's share of `tokens`, unrounded. */
  shares: number[];
}

/** Estimates one conversation's extra output. */
export function estimateExtraOutput(turns: MeteredRequest[], kind: EstimateKind): Estimate {
  const hasLoss = (turn: MeteredRequest): boolean => turn[kind].length > 0;
  const lossTurns = turns.filter(hasLoss).length;
  const frequency = measureFrequency(lossTurns, turns.length);
  const parts = turns.map((turn) => {
    const rate = lossTurns === 0 ? 0 : interpolateRate(turn.effort, frequency);
    // After a paid loss, the logged output already includes the increase.
    return countOutput(turn) * (kind === "paidFor" ? rate / (1 + rate) : rate);
  });
  const uncapped = sumBy(parts, (part) => part);
  const cap = lossTurns === 0 ? 0 : sumBy(turns.slice(turns.findIndex(hasLoss)), countOutput);
  const tokens = Math.round(Math.min(uncapped, cap));
  return {
    kind,
    turns: turns.length,
    lossTurns,
    frequency,
    outputByEffort: [...groupBy(turns, ({ effort }) => effort)].map(([effort, group]) => [effort, sumBy(group, countOutput)]),
    uncapped,
    cap,
    baseline: sumBy(turns, countOutput) - (kind === "paidFor" ? Math.min(uncapped, cap) : 0),
    tokens,
    shares: parts.map((part) => (uncapped > 0 ? (part * tokens) / uncapped : 0)),
  };
}

/** The estimate if every turn had run at `effort`, with the same baseline and cap. */
export function estimateAt({ baseline, frequency, cap }: Estimate, effort: Effort): number {
  return Math.round(Math.min(baseline * interpolateRate(effort, frequency), cap));
}
