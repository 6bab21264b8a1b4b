import { groupBy, sumBy } from "@/lib/base/maps";
import { capitalise, formatCount, formatInteger } from "@/lib/base/words";
import { EFFORTS } from "@/lib/model/api-terms";
import type { ModelTable } from "@/lib/model/models";
import type { TokenCounts } from "@/lib/model/usage";
import { computeBilledUsd, FIVE_MINUTE_WRITE, findTokenPrice, ONE_HOUR_WRITE, USD_PER_WEB_SEARCH } from "./billed";
import type { CacheAccount } from "./cache/account";
import { countCachedBefore } from "./cache/rewrites";
import { POLICY_LABELS } from "./cache-figures";
import { type Estimate, estimateAt, interpolateRate } from "./extra-output";
import type { Formula, OwnComparison } from "./figures";
import type { MeteredRequest } from "./metered-request";

/** The `inputs` of each formula: its arithmetic with this log's numbers, in lines that a reader can check with a calculator. */

type Line = Formula["inputs"][number];

export interface ConversationEstimates {
  paid: Estimate;
  ifEnforced: Estimate;
}

/** Rewrites are listed for this many turns, and summed for the rest. */
const MAX_TURNS = 12;

/** Formats with thousands separators and no trailing zeros: 1234.5 to 3 places is "1,234.5". */
function formatDecimal(value: number, places: number): string {
  const [units = "", fraction = ""] = Math.abs(value).toFixed(places).split(".");
  return `${value < 0 ? "−" : ""}${formatInteger(Number(units))}${`.${fraction}`.replace(/\.?0*$/, "")}`;
}

const formatUsd = (value: number): string => `$${formatDecimal(value, 6)}`;
const formatPerMillion = (price: number): string => `$${formatDecimal(price * 1e6, 6)}`;
/** A model id that is not in the table is text from the log, which a formula must not hold. */
const nameModel = (model: string | null, models: ModelTable | undefined): string =>
  model !== null && models?.rules.has(model) ? model : "an unlisted model";

/** Appends a line that adds up `parts`, if there is more than one. */
function appendTotal(lines: Line[], parts: string[], total: string): Line[] {
  return parts.length > 1 ? [...lines, { label: "In all", value: `${parts.join(" + ")} = ${total}` }] : lines;
}

export function showRates(efforts = [...EFFORTS]): Line[] {
  return efforts.map((effort) => ({
    label: `Rates at ${effort}`,
    value: `${formatDecimal(interpolateRate(effort, 0), 4)} once, ${formatDecimal(interpolateRate(effort, 1), 4)} on every turn`,
  }));
}

/** The estimates that have a loss, each with the name of its conversation. */
function listEstimatesWithLoss(conversations: ConversationEstimates[], kind: keyof ConversationEstimates): [string, Estimate][] {
  return conversations.flatMap((estimates, index): [string, Estimate][] => {
    const name = conversations.length > 1 ? `Conversation ${index + 1}` : "The conversation";
    return estimates[kind].lossTurns > 0 ? [[name, estimates[kind]]] : [];
  });
}

export function showEstimates(conversations: ConversationEstimates[], kind: keyof ConversationEstimates): Line[] {
  const estimates = listEstimatesWithLoss(conversations, kind);
  if (estimates.length === 0) return [{ label: "Turns with a loss (k)", value: "0, so the estimate is 0" }];
  const lines = estimates.flatMap(([name, { turns, lossTurns, frequency, outputByEffort, uncapped, cap, tokens }]) => {
    const terms = outputByEffort.map(([effort, output]) => {
      const rate = interpolateRate(effort, frequency);
      return `${formatInteger(output)} × ${formatDecimal(rate, 6)}${kind === "paid" ? ` / ${formatDecimal(1 + rate, 6)}` : ""}`;
    });
    const rates = outputByEffort.map(([effort]) => `p = ${formatDecimal(interpolateRate(effort, frequency), 6)} at ${effort}`);
    const capped = `${formatInteger(cap)} output tokens from the first loss on, so the estimate is ${formatInteger(tokens)}`;
    return [
      {
        label: name,
        value: `N = ${formatInteger(turns)}, k = ${formatInteger(lossTurns)}, often = ${formatDecimal(frequency, 6)}, ${rates.join(", ")}`,
      },
      { label: "Extra output", value: `${terms.join(" + ")} = ${formatDecimal(uncapped, 1)}` },
      { label: "Cap", value: capped },
    ];
  });
  const used = EFFORTS.filter((level) =>
    estimates.some(([, estimate]) => estimate.outputByEffort.some(([effort]) => effort === level)),
  );
  const tokens = estimates.map(([, estimate]) => estimate.tokens);
  return appendTotal([...showRates(used), ...lines], tokens.map(formatInteger), formatInteger(sumBy(tokens, Number)));
}

/** Prices each turn's share of the estimate at that turn's output price. */
export function showExtraUsd(conversations: MeteredRequest[][], estimates: ConversationEstimates[]): Line[] {
  const shares = conversations.flatMap((requests, index) =>
    requests
      .filter(({ isTurn }) => isTurn)
      .flatMap((turn, position) => {
        const price = turn.usage && findTokenPrice(turn, turn.usage.last);
        const tokens = estimates[index]?.paid.shares[position];
        return price && tokens ? { price: price.output, tokens } : [];
      }),
  );
  const terms = [...groupBy(shares, ({ price }) => price)].map(([price, group]) => {
    const tokens = sumBy(group, (share) => share.tokens);
    return `${formatDecimal(tokens, 1)} × ${formatPerMillion(price)}`;
  });
  const total = formatUsd(sumBy(shares, ({ price, tokens }) => price * tokens));
  return terms.length > 0 ? [{ label: "At the price of output", value: `(${terms.join(" + ")}) / 1,000,000 = ${total}` }] : [];
}

export function showWhatIf(conversations: ConversationEstimates[]): Line[] {
  return (["paid", "ifEnforced"] as const).flatMap((kind) =>
    listEstimatesWithLoss(conversations, kind).map(([name, estimate]) => ({
      label: `${name}, ${kind === "paid" ? "as paid" : "if enforced"}`,
      value: [
        `baseline ${formatDecimal(estimate.baseline, 1)}, often = ${formatDecimal(estimate.frequency, 6)}, cap ${formatInteger(estimate.cap)}:`,
        EFFORTS.map((effort) => `${formatInteger(estimateAt(estimate, effort))} at ${effort}`).join(", "),
      ].join(" "),
    })),
  );
}

/** One line for each model and set of prices. */
export function showBilled(requests: MeteredRequest[]): Line[] {
  const priced = requests.filter((request) => computeBilledUsd(request) !== null);
  const iterations = priced.flatMap((request) =>
    (request.usage?.iterations ?? []).flatMap((iteration) => {
      const price = iteration.free ? null : findTokenPrice(request, iteration);
      const model = nameModel((request.repriced ? null : iteration.model) ?? request.model, request.models);
      return price ? { iteration, price, model } : [];
    }),
  );
  const bills = [...groupBy(iterations, ({ model, price }) => model + JSON.stringify(price)).values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const { input, cacheRead, output } = first.price;
    const sum = (count: keyof TokenCounts): number => sumBy(group, ({ iteration }) => iteration[count]);
    const terms = [
      { name: "input", tokens: sum("inputTokens"), price: input },
      { name: "read", tokens: sum("cacheReadTokens"), price: cacheRead },
      { name: "written", tokens: sum("cacheWriteTokens") - sum("hourWriteTokens"), price: input * FIVE_MINUTE_WRITE },
      { name: "written for an hour", tokens: sum("hourWriteTokens"), price: input * ONE_HOUR_WRITE },
      { name: "output", tokens: sum("outputTokens"), price: output },
    ].filter(({ tokens }) => tokens > 0);
    const text = terms
      .map(({ name, tokens, price }) => `${formatInteger(tokens)} ${name} × ${formatPerMillion(price)}`)
      .join(" + ");
    const total = sumBy(terms, ({ tokens, price }) => tokens * price);
    return text ? { label: `On ${first.model}`, sum: `(${text}) / 1,000,000`, total } : [];
  });
  const searches = sumBy(priced, ({ usage }) => usage?.webSearches ?? 0);
  if (searches > 0)
    bills.push({
      label: "Web searches",
      sum: `${formatInteger(searches)} × ${formatUsd(USD_PER_WEB_SEARCH)}`,
      total: searches * USD_PER_WEB_SEARCH,
    });
  return appendTotal(
    bills.map(({ label, sum, total }) => ({ label, value: `${sum} = ${formatUsd(total)}` })),
    bills.map(({ total }) => formatUsd(total)),
    formatUsd(sumBy(bills, ({ total }) => total)),
  );
}

/** One line for each of the first turns that rewrote tokens, then one line for the waste at each price. */
export function showRewrites(conversations: MeteredRequest[][], { rewrites }: CacheAccount): Line[] {
  const rewritesByTurn = groupBy(rewrites, ({ use }) => use.request);
  const turns = conversations.flatMap((requests, index) =>
    requests
      .filter(({ isTurn }) => isTurn)
      .flatMap((turn, position) => {
        const parts = rewritesByTurn.get(turn) ?? [];
        const use = parts[0]?.use;
        if (!use?.counts) return [];
        const tokens = sumBy(parts, (part) => part.tokens);
        const { cacheReadTokens: read, cacheWriteTokens: written } = use.counts;
        return {
          label: `Turn ${position + 1}${conversations.length > 1 ? ` of conversation ${index + 1}` : ""}`,
          value: `the lesser of ${formatInteger(countCachedBefore(use))} cached − ${formatInteger(read)} read and ${formatInteger(written)} written: ${formatInteger(tokens)}`,
          tokens,
        };
      }),
  );
  if (turns.length === 0)
    return [{ label: "Rewritten", value: "0 tokens: no turn wrote again what an earlier request had cached" }];
  const rest = turns.slice(MAX_TURNS);
  const restTokens = sumBy(rest, ({ tokens }) => tokens);
  const others = {
    label: capitalise(formatCount(rest.length, "more turn")),
    value: `${formatCount(restTokens, "token")}. Select a turn in the timeline for its counts.`,
  };
  const byPrice = groupBy(rewrites, (rewrite) => rewrite.usd && formatPerMillion(rewrite.usd / rewrite.tokens));
  const waste = [...byPrice].map(([price, group]) => {
    const tokens = formatInteger(sumBy(group, (rewrite) => rewrite.tokens));
    const total = formatUsd(sumBy(group, (rewrite) => rewrite.usd ?? 0));
    return price
      ? { label: "Waste", value: `${tokens} × ${price} write minus read price / 1,000,000 = ${total}` }
      : { label: "With no price", value: `${tokens} tokens` };
  });
  return [
    ...turns.slice(0, MAX_TURNS).map(({ label, value }) => ({ label, value })),
    ...(rest.length > 0 ? [others] : []),
    ...waste,
  ];
}

const showUsd = (usd: number | null): string => (usd === null ? "unknown" : formatUsd(usd));

export function showMissedReads({ figures: { missed } }: CacheAccount): Line[] {
  if (missed.length === 0) return [{ label: "Missed", value: "No marker fault costs a tenth of the input" }];
  return missed.map(({ label, tokens, turns, usd }) => ({
    label,
    value: `${formatCount(tokens, "token")} on ${formatCount(turns, "turn")}: ${showUsd(usd)}`,
  }));
}

export function showPolicies({ figures: { policies } }: CacheAccount): Line[] {
  return policies.map(({ policy, inputUsd, pings }) => ({
    label: POLICY_LABELS[policy],
    value: pings === undefined ? showUsd(inputUsd) : `${showUsd(inputUsd)}, with ${formatCount(pings, "ping")}`,
  }));
}

export function showComparisons(groups: OwnComparison[], models: ModelTable | undefined): Line[] {
  return groups.flatMap(({ model, effort, measure, withLoss, withoutLoss, difference }) => {
    if (!difference) return [];
    const samples = [withLoss, withoutLoss];
    const error = Math.sqrt(sumBy(samples, ({ deviation, turns }) => deviation ** 2 / turns));
    const margin = difference.high - difference.mean;
    const spread = samples.map(({ deviation, turns }) => `${formatDecimal(deviation, 2)}² / ${formatInteger(turns)}`).join(" + ");
    return [
      {
        label: `${measure === "outputTokens" ? "Output" : "Thinking"} on ${nameModel(model, models)}, ${effort}`,
        value: `${samples.map(({ mean }) => formatDecimal(mean ?? 0, 2)).join(" − ")} = ${formatDecimal(difference.mean, 1)}`,
      },
      {
        label: "Margin",
        value: `${formatDecimal(error > 0 ? margin / error : 0, 3)} × √(${spread}) = ${formatDecimal(margin, 1)}`,
      },
    ];
  });
}
