import { formatApproximate, formatCount, formatDollars, formatInteger } from "@/lib/base/words";
import type { Report, ReportedFinding } from "@/lib/report/report-types";

/** Formats the costs that `check` prints. */

/** Lists what one finding cost, as phrases. */
export function listFindingCosts(finding: ReportedFinding): string[] {
  const { extraOutputTokens, extraOutputTokensIfEnforced, rewrittenTokens, rewriteUsd, missedTokens, missedUsd } = finding;
  const rewritePrice = rewriteUsd ? ` (${formatDollars(rewriteUsd)})` : "";
  return [
    extraOutputTokens > 0 && `about ${formatApproximate(extraOutputTokens)} extra output tokens (estimate)`,
    extraOutputTokensIfEnforced > 0 &&
      `at least ${formatApproximate(extraOutputTokensIfEnforced)} extra output tokens if signatures were enforced (estimate)`,
    rewrittenTokens > 0 && `${formatInteger(rewrittenTokens)} tokens of cache rewrites${rewritePrice}`,
    missedTokens > 0 &&
      `about ${formatApproximate(missedTokens)} tokens of missed cache reads (${missedUsd ? `${formatDollars(missedUsd)}, ` : ""}estimate)`,
  ].filter((phrase) => phrase !== false);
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
  return lines;
}
