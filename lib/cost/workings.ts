import { groupBy, sumOf } from "@/lib/base/maps";
import { capitalised, counted, whole } from "@/lib/base/words";
import type { ModelTable } from "@/lib/model/models";
import { cachedBy, type TokenCounts } from "@/lib/model/usage";
import { EFFORTS } from "@/lib/model/vocabulary";
import { billedUsd, FIVE_MINUTE_WRITE, ONE_HOUR_WRITE, tokenPrice, USD_PER_WEB_SEARCH } from "./billed";
import { type Rewrite, rewrittenBy } from "./cache-rewrites";
import { type Estimate, estimateAt, increase } from "./extra-output";
import type { Formula, OwnComparison } from "./figures";
import type { MeteredRequest } from "./metered-request";

/** Each figure worked out with the log's own numbers, in lines that a pocket calculator confirms. */

type Line = Formula["inputs"][number];

export interface ConversationEstimates {
  paid: Estimate;
  ifEnforced: Estimate;
}

const MAX_TURNS = 12;

/** Without the zeros at its end. */
function decimal(value: number, places: number): string {
  const [units = "", fraction = ""] = Math.abs(value).toFixed(places).split(".");
  return `${value < 0 ? "−" : ""}${whole(Number(units))}${`.${fraction}`.replace(/\.?0*$/, "")}`;
}

const usd = (value: number): string => `$${decimal(value, 6)}`;
const perMillion = (price: number): string => `$${decimal(price * 1e6, 6)}`;
/** An id that the table lacks is text from the log. */
const modelName = (model: string | null, models: ModelTable | undefined): string =>
  model !== null && models?.rules.has(model) ? model : "an unlisted model";

/** The total of the lines before it, where there are several. */
function withTotal(lines: Line[], parts: string[], total: string): Line[] {
  return parts.length > 1 ? [...lines, { label: "In all", value: `${parts.join(" + ")} = ${total}` }] : lines;
}

export function rateLines(efforts = [...EFFORTS]): Line[] {
  return efforts.map((effort) => ({
    label: `Rates at ${effort}`,
    value: `${decimal(increase(effort, 0), 4)} once, ${decimal(increase(effort, 1), 4)} on every turn`,
  }));
}

/** The estimates that have a loss, each with the name of its conversation. */
function lossy(conversations: ConversationEstimates[], kind: keyof ConversationEstimates): [string, Estimate][] {
  const name = (index: number): string => (conversations.length > 1 ? `Conversation ${index + 1}` : "The conversation");
  return conversations.flatMap((own, index) => (own[kind].lossTurns > 0 ? [[name(index), own[kind]] as [string, Estimate]] : []));
}

export function estimateLines(conversations: ConversationEstimates[], kind: keyof ConversationEstimates): Line[] {
  const estimates = lossy(conversations, kind);
  if (estimates.length === 0) return [{ label: "k", value: "0, so the estimate is 0" }];
  const lines = estimates.flatMap(([name, { turns, lossTurns, often, outputByEffort, uncapped, cap, tokens }]) => {
    const terms = outputByEffort.map(([effort, output]) => {
      const p = increase(effort, often);
      return `${whole(output)} × ${decimal(p, 6)}${kind === "paid" ? ` / ${decimal(1 + p, 6)}` : ""}`;
    });
    const rates = outputByEffort.map(([effort]) => `p = ${decimal(increase(effort, often), 6)} at ${effort}`);
    const capped = `${whole(cap)} from the first loss on, so the estimate is ${whole(tokens)}`;
    return [
      { label: name, value: `N = ${whole(turns)}, k = ${whole(lossTurns)}, often = ${decimal(often, 6)}, ${rates.join(", ")}` },
      { label: "Its output", value: `${terms.join(" + ")} = ${decimal(uncapped, 1)}` },
      { label: "Its cap", value: capped },
    ];
  });
  const used = EFFORTS.filter((level) => estimates.some(([, own]) => own.outputByEffort.some(([effort]) => effort === level)));
  const tokens = estimates.map(([, estimate]) => estimate.tokens);
  return withTotal([...rateLines(used), ...lines], tokens.map(whole), whole(sumOf(tokens, Number)));
}

/** Each turn's share of the estimate is priced as that turn's output is. */
export function extraUsdLines(conversations: MeteredRequest[][], estimates: ConversationEstimates[]): Line[] {
  const shares = conversations.flatMap((requests, index) =>
    requests
      .filter(({ isTurn }) => isTurn)
      .flatMap((turn, position) => {
        const [price, tokens] = [turn.usage && tokenPrice(turn, turn.usage.last), estimates[index]?.paid.shares[position]];
        return price && tokens ? { price: price.output, tokens } : [];
      }),
  );
  const terms = [...groupBy(shares, ({ price }) => price)].map(
    ([price, own]) =>
      `${decimal(
        sumOf(own, ({ tokens }) => tokens),
        1,
      )} × ${perMillion(price)}`,
  );
  const total = usd(sumOf(shares, ({ price, tokens }) => price * tokens));
  return terms.length > 0 ? [{ label: "At the price of output", value: `(${terms.join(" + ")}) / 1,000,000 = ${total}` }] : [];
}

export function whatIfLines(conversations: ConversationEstimates[]): Line[] {
  return (["paid", "ifEnforced"] as const).flatMap((kind) =>
    lossy(conversations, kind).map(([name, estimate]) => ({
      label: `${name}, ${kind === "paid" ? "as paid" : "if enforced"}`,
      value: [
        `baseline ${decimal(estimate.baseline, 1)}, often = ${decimal(estimate.often, 6)}, cap ${whole(estimate.cap)}:`,
        EFFORTS.map((effort) => `${whole(estimateAt(estimate, effort))} at ${effort}`).join(", "),
      ].join(" "),
    })),
  );
}

/** One line for each model and set of prices. */
export function billedLines(requests: MeteredRequest[]): Line[] {
  const priced = requests.filter((request) => billedUsd(request) !== null);
  const passes = priced.flatMap((request) =>
    (request.usage?.iterations ?? []).flatMap((iteration) => {
      const price = iteration.free ? null : tokenPrice(request, iteration);
      const model = modelName((request.repriced ? null : iteration.model) ?? request.model, request.models);
      return price ? { iteration, price, model } : [];
    }),
  );
  const bills = [...groupBy(passes, ({ model, price }) => model + JSON.stringify(price)).values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const { input, cacheRead, output } = first.price;
    const sum = (count: keyof TokenCounts): number => sumOf(group, ({ iteration }) => iteration[count]);
    const terms = [
      { name: "input", tokens: sum("inputTokens"), price: input },
      { name: "read", tokens: sum("cacheReadTokens"), price: cacheRead },
      { name: "written", tokens: sum("cacheWriteTokens") - sum("hourWriteTokens"), price: input * FIVE_MINUTE_WRITE },
      { name: "written for an hour", tokens: sum("hourWriteTokens"), price: input * ONE_HOUR_WRITE },
      { name: "output", tokens: sum("outputTokens"), price: output },
    ].filter(({ tokens }) => tokens > 0);
    const text = terms.map(({ name, tokens, price }) => `${whole(tokens)} ${name} × ${perMillion(price)}`).join(" + ");
    const total = sumOf(terms, ({ tokens, price }) => tokens * price);
    return text ? { label: `On ${first.model}`, sum: `(${text}) / 1,000,000`, total } : [];
  });
  const searches = sumOf(priced, ({ usage }) => usage?.webSearches ?? 0);
  if (searches > 0)
    bills.push({
      label: "Web searches",
      sum: `${whole(searches)} × ${usd(USD_PER_WEB_SEARCH)}`,
      total: searches * USD_PER_WEB_SEARCH,
    });
  return withTotal(
    bills.map(({ label, sum, total }) => ({ label, value: `${sum} = ${usd(total)}` })),
    bills.map(({ total }) => usd(total)),
    usd(sumOf(bills, ({ total }) => total)),
  );
}

/** The first turns that rewrote, and then the waste at each price. */
export function rewriteLines(conversations: MeteredRequest[][], rewrites: Rewrite<unknown>[]): Line[] {
  const turns = conversations.flatMap((requests, index) =>
    requests
      .filter(({ isTurn }) => isTurn)
      .flatMap((turn, position) => {
        const [{ parent, usage }, tokens] = [turn, rewrittenBy(turn)];
        if (tokens === 0 || !parent?.usage || !usage) return [];
        const [cached, { cacheReadTokens: read, cacheWriteTokens: written }] = [cachedBy(parent.usage), usage.first];
        return {
          label: `Turn ${position + 1}${conversations.length > 1 ? ` of conversation ${index + 1}` : ""}`,
          value: `the lesser of ${whole(cached)} cached − ${whole(read)} read and ${whole(written)} written: ${whole(tokens)}`,
          tokens,
        };
      }),
  );
  if (turns.length === 0) return [{ label: "Rewritten", value: "0 tokens: no turn wrote what its parent had left cached" }];
  const rest = turns.slice(MAX_TURNS);
  const others = {
    label: capitalised(counted(rest.length, "more turn")),
    value: `${counted(
      sumOf(rest, ({ tokens }) => tokens),
      "token",
    )}. Select a turn in the timeline for its counts.`,
  };
  const byPrice = groupBy(rewrites, (rewrite) => rewrite.usd && perMillion(rewrite.usd / rewrite.tokens));
  const waste = [...byPrice].map(([price, own]) => {
    const tokens = whole(sumOf(own, (rewrite) => rewrite.tokens));
    const total = usd(sumOf(own, (rewrite) => rewrite.usd ?? 0));
    return price
      ? { label: "Waste", value: `${tokens} × ${price} write less read price / 1,000,000 = ${total}` }
      : { label: "With no price", value: `${tokens} tokens` };
  });
  return [
    ...turns.slice(0, MAX_TURNS).map(({ label, value }) => ({ label, value })),
    ...(rest.length > 0 ? [others] : []),
    ...waste,
  ];
}

export function comparisonLines(groups: OwnComparison[], models: ModelTable | undefined): Line[] {
  return groups.flatMap(({ model, effort, measure, withLoss, withoutLoss, difference }) => {
    if (!difference) return [];
    const samples = [withLoss, withoutLoss];
    const error = Math.sqrt(sumOf(samples, ({ deviation, turns }) => deviation ** 2 / turns));
    const margin = difference.high - difference.mean;
    const spread = samples.map(({ deviation, turns }) => `${decimal(deviation, 2)}² / ${whole(turns)}`).join(" + ");
    return [
      {
        label: `${measure === "outputTokens" ? "Output" : "Thinking"} on ${modelName(model, models)}, ${effort}`,
        value: `${samples.map(({ mean }) => decimal(mean ?? 0, 2)).join(" − ")} = ${decimal(difference.mean, 1)}`,
      },
      { label: "Its margin", value: `${decimal(error > 0 ? margin / error : 0, 3)} × √(${spread}) = ${decimal(margin, 1)}` },
    ];
  });
}
