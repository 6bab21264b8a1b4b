import { groupBy, pluck, remembered, sumOf } from "@/lib/base/maps";
import { EFFORTS, type Effort } from "@/lib/model/vocabulary";
import { billedUsd, tokenPrice } from "./billed";
import { type Rewrite, rewritesOf } from "./cache-rewrites";
import { type Estimate, estimateAt, estimateExtraOutput, increase, outputOf } from "./extra-output";
import {
  addUsd,
  type Charges,
  type CostFigures,
  type EffortRow,
  NO_CHARGES,
  NO_EXTRA_OUTPUT,
  type RewriteRow,
  type WhatIfFigure,
  type WhatIfRow,
} from "./figures";
import { formulasOf } from "./formulas";
import type { MeteredRequest } from "./metered-request";
import { compareOwnTurns } from "./own-comparison";
import type { ConversationEstimates } from "./workings";

/** Whole numbers that keep the sum of the given ones, so that a table's rows add up to its total. */
function roundTogether<Key extends string>(rows: Record<Key, number>[], key: Key): void {
  let [exact, rounded] = [0, 0];
  for (const row of rows) {
    exact += row[key];
    row[key] = Math.round(exact) - rounded;
    rounded += row[key];
  }
}

function whatIfRows(estimates: Estimate[], baseline: number): WhatIfRow[] {
  const figure = (effort: Effort, tokensAt: (level: Effort) => number): WhatIfFigure => ({
    tokens: Math.round(tokensAt(effort)),
    increase: baseline > 0 ? tokensAt(effort) / baseline : 0,
    range: effort === "xhigh" ? [Math.round(tokensAt("high")), Math.round(tokensAt("max"))] : null,
  });
  return EFFORTS.map((effort) => ({
    effort,
    once: { ...figure(effort, (level) => baseline * increase(level, 0)), increase: increase(effort, 0) },
    everyTurn: { ...figure(effort, (level) => baseline * increase(level, 1)), increase: increase(effort, 1) },
    asLogged: figure(effort, (level) => sumOf(estimates, (estimate) => estimateAt(estimate, level))),
  }));
}

const MAX_API_REASONS = 6;

function rewriteRows(rewrites: Rewrite<unknown>[]): RewriteRow[] {
  const distinct = (texts: (string | null | undefined)[]): string[] => [...new Set(texts.flatMap((text) => text ?? []))];
  return [...groupBy(rewrites, ({ reason }) => reason)]
    .map(([reason, own]) => ({
      reason,
      label: own[0]?.label ?? reason,
      advice: distinct(pluck(own, "advice")),
      apiReasons: distinct(own.map(({ turn }) => turn.cacheMissReason)).slice(0, MAX_API_REASONS),
      turns: new Set(pluck(own, "turn")).size,
      tokens: sumOf(own, ({ tokens }) => tokens),
      usd: pluck(own, "usd").reduce(addUsd, null),
    }))
    .sort((a, b) => b.tokens - a.tokens);
}

interface Sums<Finding> {
  figures: Omit<CostFigures, "formulas">;
  charges: Map<Finding, Charges>;
  estimates: ConversationEstimates[];
  rewrites: Rewrite<Finding>[];
}

/** Prices a log, given as its conversations with their requests in order. */
export function priceLog<Finding>(conversations: MeteredRequest<Finding>[][]): {
  figures: CostFigures;
  charges: Map<Finding, Charges>;
} {
  const { figures, charges, estimates, rewrites } = sumCosts(conversations);
  return { figures: { ...figures, formulas: formulasOf(figures, { estimates, conversations, rewrites }) }, charges };
}

/** The figures of `priceLog`, without the formulas that explain them. */
export function sumCosts<Finding>(conversations: MeteredRequest<Finding>[][]): Sums<Finding> {
  const charges = new Map<Finding, Charges>();
  const chargesOf = (finding: Finding): Charges => remembered(charges, finding, () => ({ ...NO_CHARGES }));
  const effortRows = new Map<string, EffortRow>();

  const estimates = conversations.map((requests): ConversationEstimates => {
    const turns = requests.filter((request) => request.isTurn);
    const [paid, ifEnforced] = [estimateExtraOutput(turns, "paidFor"), estimateExtraOutput(turns, "atRiskFor")];
    let paidUsd: number | null = null;
    for (const [index, turn] of turns.entries()) {
      const { model, effort, usage } = turn;
      const blank = { effort, model, turns: 0, outputTokens: 0, ...NO_EXTRA_OUTPUT };
      const row = remembered(effortRows, `${effort} ${model}`, (): EffortRow => blank);
      const price = usage && tokenPrice(turn, usage.last);
      const usd = price && (paid.shares[index] ?? 0) * price.output;
      row.turns++;
      row.outputTokens += outputOf(turn);
      row.extraOutputTokens += paid.shares[index] ?? 0;
      row.extraOutputTokensIfEnforced += ifEnforced.shares[index] ?? 0;
      row.extraOutputUsd = addUsd(row.extraOutputUsd, usd);
      paidUsd = addUsd(paidUsd, usd);
    }
    // Each turn with a loss bears an equal part of the estimate, split evenly among its causes.
    for (const { paidFor, atRiskFor } of turns) {
      for (const own of paidFor.map(chargesOf)) {
        const part = 1 / (paid.lossTurns * paidFor.length);
        own.extraOutputTokens += paid.tokens * part;
        own.extraOutputUsd = addUsd(own.extraOutputUsd, paidUsd === null ? null : paidUsd * part);
      }
      for (const own of atRiskFor.map(chargesOf))
        own.extraOutputTokensIfEnforced += ifEnforced.tokens / (ifEnforced.lossTurns * atRiskFor.length);
    }
    return { paid, ifEnforced };
  });

  const requests = conversations.flat();
  const rewritten = conversations.flatMap(rewritesOf);
  for (const { finding, tokens, usd } of rewritten) {
    const own = finding && chargesOf(finding);
    if (own) Object.assign(own, { rewrittenTokens: own.rewrittenTokens + tokens, rewriteUsd: addUsd(own.rewriteUsd, usd) });
  }

  const byEffort = [...effortRows.values()].sort((a, b) => EFFORTS.indexOf(a.effort) - EFFORTS.indexOf(b.effort));
  for (const key of ["extraOutputTokens", "extraOutputTokensIfEnforced"] as const) {
    roundTogether(byEffort, key);
    roundTogether([...charges.values()], key);
  }
  const rewrites = rewriteRows(rewritten);
  const turns = requests.filter((request) => request.isTurn);
  const bills = requests.filter((request) => request.usage).map(billedUsd);
  const billed = bills.reduce(addUsd, null);
  const [outputTokens, extraOutputTokens] = [sumOf(turns, outputOf), sumOf(estimates, ({ paid }) => paid.tokens)];
  const baselineOutputTokens = outputTokens - extraOutputTokens;
  const figures = {
    billedUsd: billed,
    unpricedRequests: bills.filter((usd) => usd === null).length,
    turnsWithoutUsage: turns.filter((turn) => !turn.usage).length,
    outputTokens,
    extraOutputTokens,
    extraOutputTokensIfEnforced: sumOf(estimates, ({ ifEnforced }) => ifEnforced.tokens),
    extraOutputUsd: byEffort.map((row) => row.extraOutputUsd).reduce(addUsd, null),
    rewrittenTokens: sumOf(rewrites, (row) => row.tokens),
    rewriteUsd: rewrites.length === 0 && billed !== null ? 0 : rewrites.map((row) => row.usd).reduce(addUsd, null),
    lossTurns: sumOf(estimates, ({ paid }) => paid.lossTurns),
    baselineOutputTokens,
    byEffort,
    whatIf: whatIfRows(
      estimates.flatMap(({ paid, ifEnforced }) => [paid, ifEnforced]),
      baselineOutputTokens,
    ),
    rewrites,
    comparison: compareOwnTurns(turns),
  };
  return { figures, charges, estimates, rewrites: rewritten };
}
