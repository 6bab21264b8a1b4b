import { formatApproximate, formatCount, formatDollars, formatInteger } from "@/lib/base/words";
import type { RewriteRow } from "@/lib/cost/figures";
import type { Report, ReportedFinding } from "@/lib/report/report-types";

/** Formats the costs that `check` prints. */

/** Lists what one finding cost, as phrases. */
export function listFindingCosts(finding: ReportedFinding): string[] {
  const { extraOutputTokens, extraOutputTokensIfEnforced, rewrittenTokens, rewriteUsd } = finding;
  const rewritePrice = rewriteUsd ? ` (${formatDollars(rewriteUsd)})` : "";
  return [
    extraOutputTokens > 0 && `about ${formatApproximate(extraOutputTokens)} extra output tokens (estimate)`,
    extraOutputTokensIfEnforced > 0 &&
      `at least ${formatApproximate(extraOutputTokensIfEnforced)} extra output tokens if signatures were enforced (estimate)`,
    rewrittenTokens > 0 && `${formatInteger(rewrittenTokens)} tokens of cache rewrites${rewritePrice}`,
  ].filter((phrase) => phrase !== false);
}

function formatRewrite({ reason, advice, apiReasons, turns, tokens, usd }: RewriteRow): string[] {
  const price = usd ? `, ${formatDollars(usd)}` : "";
  const reported = apiReasons.length > 0 ? `. The API's cache_miss_reason: ${apiReasons.join(", ")}` : "";
  return [
    `  ${reason}: ${formatCount(tokens, "token")} on ${formatCount(turns, "turn")}${price}${reported}`,
    ...advice.map((sentences) => `    ${sentences}`),
  ];
}

function formatBilled({ billedUsd, unpricedRequests, turnsWithoutUsage }: Report["cost"]): string {
  const phrases = [billedUsd === null ? "unknown" : formatDollars(billedUsd)];
  if (unpricedRequests > 0) phrases.push(`${formatCount(unpricedRequests, "request")} unpriced`);
  if (billedUsd !== null && turnsWithoutUsage > 0)
    phrases.push(`without ${formatCount(turnsWithoutUsage, "turn")} whose usage is not logged`);
  return phrases.join(", ");
}

/** Formats the cost of the whole log. With a target, `asLogged` is the report without that target. */
export function formatLogCost({ cost }: Report, asLogged: Report | undefined): string[] {
  const lines = [
    asLogged
      ? `Billed: ${formatBilled(asLogged.cost)}. The same tokens on the target: ${formatBilled(cost)}.`
      : `Billed: ${formatBilled(cost)}.`,
  ];
  if (cost.extraOutputTokens > 0)
    lines.push(`Extra output: about ${formatApproximate(cost.extraOutputTokens)} tokens (estimate).`);
  if (cost.extraOutputTokensIfEnforced > 0)
    lines.push(
      `Extra output if signatures were enforced: at least ${formatApproximate(cost.extraOutputTokensIfEnforced)} tokens (estimate).`,
    );
  if (cost.rewrittenTokens > 0) {
    const price = cost.rewriteUsd ? `, ${formatDollars(cost.rewriteUsd)}` : "";
    lines.push(`Cache rewrites: ${formatInteger(cost.rewrittenTokens)} tokens${price} (measured).`);
  }
  return [...lines, ...cost.rewrites.flatMap(formatRewrite)];
}
