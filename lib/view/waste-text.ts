import { dollars } from "@/lib/base/words";

interface Waste {
  extraOutputTokens: number;
  extraOutputUsd: number;
  rewriteUsd: number;
  /** Above 0 if some tokens belong to a model with no known price. */
  unpriced: number;
}

/** "$0.25", "$0.25 + unpriced" or "unpriced". Tokens with no known price are never shown as $0. */
export function pricedText(usd: number, unpriced: number): string {
  if (unpriced === 0) return dollars(usd);
  return usd > 0 ? `${dollars(usd)} + unpriced` : "unpriced";
}

/** Formats estimated extra output plus measured cache rewrites: "≈ $0.75" if the sum includes an estimate, else "$0.50". */
export function wasteText({ extraOutputTokens, extraOutputUsd, rewriteUsd, unpriced }: Waste): string {
  const text = pricedText(extraOutputUsd + rewriteUsd, unpriced);
  return extraOutputTokens > 0 && text.startsWith("$") ? `≈ ${text}` : text;
}
