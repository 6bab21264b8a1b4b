import { formatCount, formatDollars, formatInteger } from "@/lib/base/words";
import { computeReadPercent } from "@/lib/cost/cache-figures";
import type { CostFigures } from "@/lib/cost/figures";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { FindingView } from "@/lib/protocol/results";

/** The headline's sentence about the prompt cache. It quotes nothing from the log, so every share level may show it. */

export interface CacheHeadlineFacts {
  findings: Pick<FindingView, "cause" | "plainLabel" | "rewrittenTokens" | "rewriteUsd" | "missedTokens" | "missedUsd">[];
  cost: Pick<CostFigures, "cache" | "rewrittenTokens" | "rewriteUsd">;
}

type CostlyFinding = CacheHeadlineFacts["findings"][number];

const sumUsd = ({ rewriteUsd, missedUsd }: CostlyFinding): number => (rewriteUsd ?? 0) + (missedUsd ?? 0);

function describeFaults(findings: CostlyFinding[]): string | null {
  const [worst, ...others] = findings.filter(({ cause }) => isCacheFault(cause)).sort((a, b) => sumUsd(b) - sumUsd(a));
  if (!worst) return null;
  const usd = sumUsd(worst);
  const price = usd >= 0.005 ? `, which cost ${worst.missedTokens > 0 ? "about " : ""}${formatDollars(usd)}` : "";
  const more = others.length > 0 ? ` The cache has ${formatCount(others.length, "more fault")}.` : "";
  return `${worst.plainLabel}${price}.${more}`;
}

function describeRewrites({ rewrittenTokens, rewriteUsd }: CacheHeadlineFacts["cost"]): string | null {
  if (rewrittenTokens === 0) return null;
  return `The prompt cache wrote ${formatInteger(rewrittenTokens)} tokens again${rewriteUsd ? ` (${formatDollars(rewriteUsd)})` : ""}.`;
}

/** `waste` is null for a well-cached log. `summary` is null for a log that does not use the cache. */
export function describeCache({ findings, cost }: CacheHeadlineFacts): { waste: string | null; summary: string | null } {
  const { tokens, advice } = cost.cache;
  const percent = computeReadPercent(tokens);
  return {
    waste: describeFaults(findings) ?? describeRewrites(cost) ?? (advice && "Another cache lifetime would cost less."),
    summary: tokens.read + tokens.written > 0 ? `The prompt cache served ${percent}% of the input.` : null,
  };
}
