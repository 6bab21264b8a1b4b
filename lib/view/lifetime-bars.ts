import { createDollarFormat, formatCount } from "@/lib/base/words";
import { POLICY_LABELS, type Policy, type PolicyRow } from "@/lib/cost/cache-figures";

export interface LifetimeBar {
  policy: Policy;
  label: string;
  isEstimate: boolean;
  /** "$0.0560", or "≈ $0.0121" for an estimate. */
  price: string;
  /** The difference from the logged cost, and the number of pings: "78% less · 52 pings". Empty for the logged cost. */
  note: string;
  /** The bar's length, from 0 to 1. */
  share: number;
}

function describeDifference(usd: number, loggedUsd: number): string {
  const percent = Math.round((100 * Math.abs(usd - loggedUsd)) / loggedUsd);
  if (percent === 0) return "the same";
  return `${percent}% ${usd < loggedUsd ? "less" : "more"}`;
}

/** Builds a bar for each policy that has a price. `gap` says why there are none, if there is nothing to compare. */
export function buildLifetimeBars(policies: PolicyRow[]): { bars: LifetimeBar[]; gap: string | null } {
  const priced = policies.flatMap(({ inputUsd, ...row }) => (inputUsd === null ? [] : { inputUsd, ...row }));
  const loggedUsd = priced.find(({ policy }) => policy === "as_logged")?.inputUsd;
  if (!loggedUsd) return { bars: [], gap: "No input with a known price is logged, so lifetimes cannot be compared." };
  if (priced.length < 2)
    return { bars: [], gap: "Lifetimes cannot be compared, because the log lacks the time of some requests." };

  const amounts = priced.map(({ inputUsd }) => inputUsd);
  const formatUsd = createDollarFormat(amounts);
  const bars = priced.map(({ policy, inputUsd, pings }): LifetimeBar => {
    const isEstimate = policy !== "as_logged";
    const notes = [isEstimate && describeDifference(inputUsd, loggedUsd), pings !== undefined && formatCount(pings, "ping")];
    return {
      policy,
      label: POLICY_LABELS[policy],
      isEstimate,
      price: `${isEstimate ? "≈ " : ""}${formatUsd(inputUsd)}`,
      note: notes.filter(Boolean).join(" · "),
      share: inputUsd / Math.max(...amounts),
    };
  });
  return { bars, gap: null };
}
