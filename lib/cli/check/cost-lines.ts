import { about, counted, dollars, whole } from "@/lib/base/words";
import type { RewriteRow } from "@/lib/cost/figures";
import type { Report, ReportedFinding } from "@/lib/report/report-types";

/** Formats the costs that `check` prints. */

/** Lists what one finding cost, as phrases. */
export function listFindingCosts(finding: ReportedFinding): string[] {
  const { extraOutputTokens, extraOutputTokensIfEnforced, rewrittenTokens, rewriteUsd } = finding;
  const rewritePrice = rewriteUsd ? ` (${dollars(rewriteUsd)})` : "";
  return [
    extraOutputTokens > 0 && `about ${about(extraOutputTokens)} extra output tokens (estimate)`,
    extraOutputTokensIfEnforced > 0 &&
      `at least ${about(extraOutputTokensIfEnforced)} extra output tokens if signatures were enforced (estimate)`,
    rewrittenTokens > 0 && `${whole(rewrittenTokens)} tokens of cache rewrites${rewritePrice}`,
  ].filter((phrase) => phrase !== false);
}

function formatRewrite({ reason, advice, apiReasons, turns, tokens, usd }: RewriteRow): string[] {
  const price = usd ? `, ${dollars(usd)}` : "";
  const reported = apiReasons.length > 0 ? `. The API's cache_miss_reason: ${apiReasons.join(", ")}` : "";
  return [
    `  ${reason}: ${counted(tokens, "token")} on ${counted(turns, "turn")}${price}${reported}`,
    ...advice.map((sentences) => `    ${sentences}`),
  ];
}

function formatBilled({ billedUsd, unpricedRequests, turnsWithoutUsage }: Report["cost"]): string {
  const phrases = [billedUsd === null ? "unknown" : dollars(billedUsd)];
  if (unpricedRequests > 0) phrases.push(`${counted(unpricedRequests, "request")} unpriced`);
  if (billedUsd !== null && turnsWithoutUsage > 0)
    phrases.push(`without ${counted(turnsWithoutUsage, "turn")} whose usage is not logged`);
  return phrases.join(", ");
}

/** Formats the cost of the whole log. With a target, `asLogged` is the report without that target. */
export function costLines({ cost }: Report, asLogged: Report | undefined): string[] {
  const lines = [
    asLogged
      ? `Billed: ${formatBilled(asLogged.cost)}. The same tokens on the target: ${formatBilled(cost)}.`
      : `Billed: ${formatBilled(cost)}.`,
  ];
  if (cost.extraOutputTokens > 0) lines.push(`Extra output: about ${about(cost.extraOutputTokens)} tokens (estimate).`);
  if (cost.extraOutputTokensIfEnforced > 0)
    lines.push(
      `Extra output if signatures were enforced: at least ${about(cost.extraOutputTokensIfEnforced)} tokens (estimate).`,
    );
  if (cost.rewrittenTokens > 0) {
    const price = cost.rewriteUsd ? `, ${dollars(cost.rewriteUsd)}` : "";
    lines.push(`Cache rewrites: ${whole(cost.rewrittenTokens)} tokens${price} (measured).`);
  }
  return [...lines, ...cost.rewrites.flatMap(formatRewrite)];
}
