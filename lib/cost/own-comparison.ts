import { groupBy, sumOf } from "@/lib/base/maps";
import type { OwnComparison, SampleStats } from "./figures";
import type { MeteredRequest } from "./metered-request";

/** With fewer turns on either side, no difference is given. */
export const MIN_TURNS = 5;

function statsOf(values: number[]): SampleStats & { errorSquared: number } {
  const turns = values.length;
  const mean = turns > 0 ? sumOf(values, (value) => value) / turns : null;
  const variance = turns > 1 ? sumOf(values, (value) => (value - (mean ?? 0)) ** 2) / (turns - 1) : 0;
  return { turns, mean, deviation: Math.sqrt(variance), errorSquared: variance / Math.max(turns, 1) };
}

/** Student's t at 97.5%, by the Cornish-Fisher series: within 0.01 from 4 degrees of freedom up. */
function criticalT(degrees: number): number {
  const z = 1.959964;
  const terms = [
    (z ** 3 + z) / 4,
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
  ];
  return terms.reduce((t, term, index) => t + term / degrees ** (index + 1), z);
}

/** Welch's interval, as the two groups' spreads differ. */
function compare(withLoss: number[], withoutLoss: number[]): Pick<OwnComparison, "withLoss" | "withoutLoss" | "difference"> {
  const [{ errorSquared: a, ...lossy }, { errorSquared: b, ...clean }] = [statsOf(withLoss), statsOf(withoutLoss)];
  if (lossy.mean === null || clean.mean === null || Math.min(lossy.turns, clean.turns) < MIN_TURNS) {
    return { withLoss: lossy, withoutLoss: clean, difference: null };
  }
  const degrees = (a + b) ** 2 / (a ** 2 / (lossy.turns - 1) + b ** 2 / (clean.turns - 1));
  const margin = a + b > 0 ? criticalT(degrees) * Math.sqrt(a + b) : 0;
  const mean = lossy.mean - clean.mean;
  return { withLoss: lossy, withoutLoss: clean, difference: { mean, low: mean - margin, high: mean + margin } };
}

export function compareOwnTurns(turns: MeteredRequest[]): OwnComparison[] {
  return [...groupBy(turns, (turn) => `${turn.model} ${turn.effort}`).values()].flatMap((group) =>
    (["outputTokens", "thinkingTokens"] as const).flatMap((measure) => {
      const values = (lossy: boolean): number[] =>
        group.flatMap((turn) => (turn.paidFor.length > 0 === lossy ? (turn.usage?.[measure] ?? []) : []));
      const [withLoss, withoutLoss, first] = [values(true), values(false), group[0]];
      if (!first || withLoss.length + withoutLoss.length === 0) return [];
      return { model: first.model, effort: first.effort, measure, ...compare(withLoss, withoutLoss) };
    }),
  );
}
