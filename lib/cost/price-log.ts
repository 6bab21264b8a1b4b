import { getOrCreate, sumBy } from "@/lib/base/maps";
import { EFFORTS, type Effort } from "@/lib/model/api-terms";
import { computeBilledUsd, findTokenPrice } from "./billed";
import { accountForCache, type CacheAccount } from "./cache/account";
import { type CacheFault, getFaultKey } from "./cache/faults";
import { countOutput, type Estimate, estimateAt, estimateExtraOutput, interpolateRate } from "./extra-output";
import {
  addUsd,
  type Charges,
  type CostFigures,
  type EffortRow,
  NO_CHARGES,
  NO_EXTRA_OUTPUT,
  type WhatIfFigure,
  type WhatIfRow,
} from "./figures";
import { buildFormulas } from "./formulas";
import type { MeteredRequest } from "./metered-request";
import { compareOwnTurns } from "./own-comparison";
import type { ConversationEstimates } from "./workings";

/** Rounds a column in place so that it still adds up to its rounded total: 0.4, 0.4, 0.4 becomes 0, 1, 0. */
function roundTogether<Key extends string>(rows: Record<Key, number>[], key: Key): void {
  let exact = 0;
  let rounded = 0;
  for (const row of rows) {
    exact += row[key];
    row[key] = Math.round(exact) - rounded;
    rounded += row[key];
  }
}

function buildWhatIfRows(estimates: Estimate[], baseline: number): WhatIfRow[] {
  const buildFigure = (effort: Effort, tokensAt: (level: Effort) => number): WhatIfFigure => ({
    tokens: Math.round(tokensAt(effort)),
    increase: baseline > 0 ? tokensAt(effort) / baseline : 0,
    range: effort === "xhigh" ? [Math.round(tokensAt("high")), Math.round(tokensAt("max"))] : null,
  });
  return EFFORTS.map((effort) => ({
    effort,
    once: { ...buildFigure(effort, (level) => baseline * interpolateRate(level, 0)), increase: interpolateRate(effort, 0) },
    everyTurn: { ...buildFigure(effort, (level) => baseline * interpolateRate(level, 1)), increase: interpolateRate(effort, 1) },
    asLogged: buildFigure(effort, (level) => sumBy(estimates, (estimate) => estimateAt(estimate, level))),
  }));
}

export interface Pricing<Finding, Figures = CostFigures> {
  figures: Figures;
  /** Each finding's share of the figures, and each cache fault's. */
  charges: Map<Finding | CacheFault<Finding>, Charges>;
  cache: CacheAccount<Finding>;
}

/**
 * Computes a log's cost figures. Each conversation's requests must be in order. `inOrder` has all of them in time order, for the
 * prompt cache, and may also have requests that are only context.
 */
export function priceLog<Finding>(
  conversations: MeteredRequest<Finding>[][],
  inOrder: MeteredRequest<Finding>[],
): Pricing<Finding> {
  const { figures, charges, estimates, cache } = sumCosts(conversations, inOrder);
  return { figures: { ...figures, formulas: buildFormulas(figures, { estimates, conversations, cache }) }, charges, cache };
}

type GetCharges<Finding> = (finding: Finding | CacheFault<Finding>) => Charges;

/** Adds one conversation's turns to the rows by effort and model. Returns the price of its paid extra output. */
function addToEffortRows(
  rows: Map<string, EffortRow>,
  turns: MeteredRequest[],
  { paid, ifEnforced }: ConversationEstimates,
): number | null {
  let paidUsd: number | null = null;
  for (const [index, turn] of turns.entries()) {
    const { model, effort, usage } = turn;
    const row = getOrCreate(
      rows,
      `${effort} ${model}`,
      (): EffortRow => ({ effort, model, turns: 0, outputTokens: 0, ...NO_EXTRA_OUTPUT }),
    );
    const price = usage && findTokenPrice(turn, usage.last);
    const usd = price && (paid.shares[index] ?? 0) * price.output;
    row.turns++;
    row.outputTokens += countOutput(turn);
    row.extraOutputTokens += paid.shares[index] ?? 0;
    row.extraOutputTokensIfEnforced += ifEnforced.shares[index] ?? 0;
    row.extraOutputUsd = addUsd(row.extraOutputUsd, usd);
    paidUsd = addUsd(paidUsd, usd);
  }
  return paidUsd;
}

/** Each turn with a loss gets an equal share of the conversation's estimate, which is split evenly among that turn's findings. */
function chargeExtraOutput<Finding>(
  turns: MeteredRequest<Finding>[],
  { paid, ifEnforced }: ConversationEstimates,
  paidUsd: number | null,
  getCharges: GetCharges<Finding>,
): void {
  for (const { paidFor, atRiskFor } of turns) {
    for (const charges of paidFor.map(getCharges)) {
      const share = 1 / (paid.lossTurns * paidFor.length);
      charges.extraOutputTokens += paid.tokens * share;
      charges.extraOutputUsd = addUsd(charges.extraOutputUsd, paidUsd === null ? null : paidUsd * share);
    }
    for (const charges of atRiskFor.map(getCharges))
      charges.extraOutputTokensIfEnforced += ifEnforced.tokens / (ifEnforced.lossTurns * atRiskFor.length);
  }
}

function chargeCache<Finding>({ rewrites, missed, faults }: CacheAccount<Finding>, getCharges: GetCharges<Finding>): void {
  const faultsByKey = new Map(faults.map((fault) => [getFaultKey(fault.sites[0]), fault]));
  for (const { finding, site, tokens, usd } of rewrites) {
    const bearer = finding ?? (site && faultsByKey.get(getFaultKey(site)));
    if (!bearer) continue;
    const charges = getCharges(bearer);
    charges.rewrittenTokens += tokens;
    charges.rewriteUsd = addUsd(charges.rewriteUsd, usd);
  }
  for (const site of missed) {
    const fault = faultsByKey.get(getFaultKey(site));
    if (!fault) continue;
    const charges = getCharges(fault);
    charges.missedTokens += site.tokens;
    charges.missedUsd = addUsd(charges.missedUsd, site.usd);
  }
}

/** The figures of `priceLog`, without the formulas that explain them. */
export function sumCosts<Finding>(
  conversations: MeteredRequest<Finding>[][],
  inOrder: MeteredRequest<Finding>[],
): Pricing<Finding, Omit<CostFigures, "formulas">> & { estimates: ConversationEstimates[] } {
  const charges: Pricing<Finding>["charges"] = new Map();
  const getCharges: GetCharges<Finding> = (finding) => getOrCreate(charges, finding, () => ({ ...NO_CHARGES }));
  const effortRows = new Map<string, EffortRow>();

  const estimates = conversations.map((requests): ConversationEstimates => {
    const turns = requests.filter((request) => request.isTurn);
    const estimate = { paid: estimateExtraOutput(turns, "paidFor"), ifEnforced: estimateExtraOutput(turns, "atRiskFor") };
    const paidUsd = addToEffortRows(effortRows, turns, estimate);
    chargeExtraOutput(turns, estimate, paidUsd, getCharges);
    return estimate;
  });
  const cache = accountForCache(inOrder);
  chargeCache(cache, getCharges);

  const byEffort = [...effortRows.values()].sort((a, b) => EFFORTS.indexOf(a.effort) - EFFORTS.indexOf(b.effort));
  for (const key of ["extraOutputTokens", "extraOutputTokensIfEnforced"] as const) {
    roundTogether(byEffort, key);
    roundTogether([...charges.values()], key);
  }
  const requests = conversations.flat();
  const turns = requests.filter((request) => request.isTurn);
  const bills = requests.filter((request) => request.usage).map(computeBilledUsd);
  const billed = bills.reduce(addUsd, null);
  const outputTokens = sumBy(turns, countOutput);
  const extraOutputTokens = sumBy(estimates, ({ paid }) => paid.tokens);
  const baselineOutputTokens = outputTokens - extraOutputTokens;
  const allEstimates = estimates.flatMap(({ paid, ifEnforced }) => [paid, ifEnforced]);
  // A priced log with no waste wasted $0, which is different from an unknown amount.
  const sumRowsUsd = (rows: { usd: number | null }[]): number | null =>
    rows.length === 0 && billed !== null ? 0 : rows.map((row) => row.usd).reduce(addUsd, null);
  const figures = {
    billedUsd: billed,
    unpricedRequests: bills.filter((usd) => usd === null).length,
    turnsWithoutUsage: turns.filter((turn) => !turn.usage).length,
    outputTokens,
    extraOutputTokens,
    extraOutputTokensIfEnforced: sumBy(estimates, ({ ifEnforced }) => ifEnforced.tokens),
    extraOutputUsd: byEffort.map((row) => row.extraOutputUsd).reduce(addUsd, null),
    rewrittenTokens: sumBy(cache.rewriteRows, (row) => row.tokens),
    rewriteUsd: sumRowsUsd(cache.rewriteRows),
    missedTokens: sumBy(cache.figures.missed, (row) => row.tokens),
    missedUsd: sumRowsUsd(cache.figures.missed),
    lossTurns: sumBy(estimates, ({ paid }) => paid.lossTurns),
    baselineOutputTokens,
    byEffort,
    whatIf: buildWhatIfRows(allEstimates, baselineOutputTokens),
    rewrites: cache.rewriteRows,
    cache: cache.figures,
    comparison: compareOwnTurns(turns),
  };
  return { figures, charges, estimates, cache };
}
