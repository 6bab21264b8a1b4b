import { dollars } from "@/lib/base/words";

interface Waste {
  extraOutputTokens: number;
  extraOutputUsd: number;
  rewriteUsd: number;
  /** Above 0 where some tokens have no price. */
  unpriced: number;
}

/** Dollars over the priced tokens. Tokens with no price are never shown as $0. */
export function pricedText(usd: number, unpriced: number): string {
  if (unpriced === 0) return dollars(usd);
  return usd > 0 ? `${dollars(usd)} + unpriced` : "unpriced";
}

/** Estimated extra output plus measured cache rewrites. It is marked as an estimate where it holds one. */
export function wasteText({ extraOutputTokens, extraOutputUsd, rewriteUsd, unpriced }: Waste): string {
  const text = pricedText(extraOutputUsd + rewriteUsd, unpriced);
  return extraOutputTokens > 0 && text.startsWith("$") ? `≈ ${text}` : text;
}
