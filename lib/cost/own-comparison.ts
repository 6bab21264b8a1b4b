import { groupBy, sumBy } from "@/lib/base/maps";
import type { OwnComparison, SampleStats } from "./figures";
import type { MeteredRequest } from "./metered-request";

/** With fewer turns than this in either group, no difference is reported. */
export const MIN_TURNS = 5;

function summariseSample(values: number[]): SampleStats & { errorSquared: number } {
  const turns = values.length;
  const mean = turns > 0 ? sumBy(values, (value) => value) / turns : null;
  const variance = turns > 1 ? sumBy(values, (value) => (value - (mean ?? 0)) ** 2) / (turns - 1) : 0;
  return { turns, mean, deviation: Math.sqrt(variance), errorSquared: variance / Math.max(turns, 1) };
}

/** The 97.5% quantile of Student's t, by the Cornish-Fisher series. Accurate to 0.01 from 4 degrees of freedom up. */
function approximateCriticalT(degrees: number): number {
  const z = 1.959964;
  const terms = [
    (z ** 3 + z) / 4,
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
  ];
  return terms.reduce((t, term, index) => t + term / degrees ** (index + 1), z);
}

/** The difference of the means with Welch's 95% interval, which does not assume that the groups have the same variance. */
function compareSamples(
  withLoss: number[],
  withoutLoss: number[],
): Pick<OwnComparison, "withLoss" | "withoutLoss" | "difference"> {
  const { errorSquared: lossyError, ...lossy } = summariseSample(withLoss);
  const { errorSquared: cleanError, ...clean } = summariseSample(withoutLoss);
  if (lossy.mean === null || clean.mean === null || Math.min(lossy.turns, clean.turns) < MIN_TURNS) {
    return { withLoss: lossy, withoutLoss: clean, difference: null };
  }
  const errorSquared = lossyError + cleanError;
  const degrees = errorSquared ** 2 / (lossyError ** 2 / (lossy.turns - 1) + cleanError ** 2 / (clean.turns - 1));
  const margin = errorSquared > 0 ? approximateCriticalT(degrees) * Math.sqrt(errorSquared) : 0;
  const mean = lossy.mean - clean.mean;
  return { withLoss: lossy, withoutLoss: clean, difference: { mean, low: mean - margin, high: mean + margin } };
}

/** Compares turns that lost thinking with turns that did not, separately for each model, effort level and measure. */
export function compareOwnTurns(turns: MeteredRequest[]): OwnComparison[] {
  return [...groupBy(turns, (turn) => `${turn.model} ${turn.effort}`).values()].flatMap((group) =>
    (["outputTokens", "thinkingTokens"] as const).flatMap((measure) => {
      const readValue = (turn: MeteredRequest): number | [] => turn.usage?.[measure] ?? [];
      const withLoss = group.filter(({ paidFor }) => paidFor.length > 0).flatMap(readValue);
      const withoutLoss = group.filter(({ paidFor }) => paidFor.length === 0).flatMap(readValue);
      const [first] = group;
      if (!first || withLoss.length + withoutLoss.length === 0) return [];
      return { model: first.model, effort: first.effort, measure, ...compareSamples(withLoss, withoutLoss) };
    }),
  );
}
