import { groupBy, sumOf } from "@/lib/base/maps";
import type { Effort } from "@/lib/model/vocabulary";
import type { MeteredRequest } from "./metered-request";

/** Anthropic's published increase in output over a clean session, from one coding benchmark, with wide margins. */
const PUBLISHED = {
  low: { once: 0.025, everyTurn: 0.046 },
  medium: { once: 0.039, everyTurn: 0.097 },
  high: { once: 0.045, everyTurn: 0.103 },
  max: { once: 0.201, everyTurn: 0.671 },
};

/** `often` runs from 0, one loss, to 1, a loss on every turn after the first. The line between them is our own. */
export function increase(effort: Effort, often: number): number {
  if (effort === "xhigh") return (increase("high", often) + increase("max", often)) / 2;
  const { once, everyTurn } = PUBLISHED[effort];
  return once + often * (everyTurn - once);
}

function oftenOf(lossTurns: number, turns: number): number {
  return turns <= 2 ? 0 : Math.min(1, Math.max(0, (lossTurns - 1) / (turns - 2)));
}

export const outputOf = (turn: MeteredRequest): number => turn.usage?.outputTokens ?? 0;

export type EstimateKind = "paidFor" | "atRiskFor";

export interface Estimate {
  kind: EstimateKind;
  turns: number;
  lossTurns: number;
  often: number;
  /** The conversation's output at each level that it used. */
  outputByEffort: [Effort, number][];
  uncapped: number;
  /** The output from the first loss on: what came before it cannot have been caused by it. */
  cap: number;
  /** What `p` is a share of: the output, less the estimate where that is paid and so part of it. */
  baseline: number;
  /** Rounded once for the conversation. */
  tokens: number;
  /** Each turn's part of `tokens`, unrounded. */
  shares: number[];
}

/** The extra output of one conversation. Paid output already contains the increase, hence p / (1 + p). */
export function estimateExtraOutput(turns: MeteredRequest[], kind: EstimateKind): Estimate {
  const hasLoss = (turn: MeteredRequest): boolean => turn[kind].length > 0;
  const lossTurns = turns.filter(hasLoss).length;
  const often = oftenOf(lossTurns, turns.length);
  const parts = turns.map((turn) => {
    const p = lossTurns === 0 ? 0 : increase(turn.effort, often);
    return outputOf(turn) * (kind === "paidFor" ? p / (1 + p) : p);
  });
  const uncapped = sumOf(parts, (part) => part);
  const cap = lossTurns === 0 ? 0 : sumOf(turns.slice(turns.findIndex(hasLoss)), outputOf);
  const tokens = Math.round(Math.min(uncapped, cap));
  return {
    kind,
    turns: turns.length,
    lossTurns,
    often,
    outputByEffort: [...groupBy(turns, ({ effort }) => effort)].map(([effort, own]) => [effort, sumOf(own, outputOf)]),
    uncapped,
    cap,
    baseline: sumOf(turns, outputOf) - (kind === "paidFor" ? Math.min(uncapped, cap) : 0),
    tokens,
    shares: parts.map((part) => (uncapped > 0 ? (part * tokens) / uncapped : 0)),
  };
}

/** The same estimate, under the same cap, had every turn run at one level. At the level in use, it is the estimate itself. */
export function estimateAt({ baseline, often, cap }: Estimate, effort: Effort): number {
  return Math.round(Math.min(baseline * increase(effort, often), cap));
}
