import { about, counted, dollars, whole } from "@/lib/base/words";
import type { RewriteRow } from "@/lib/cost/figures";
import type { Report, ReportedFinding } from "@/lib/report/json-report";

/** What `check` prints of the cost. */

export function costOf({
  extraOutputTokens,
  extraOutputTokensIfEnforced,
  rewrittenTokens,
  rewriteUsd,
}: ReportedFinding): string[] {
  return [
    extraOutputTokens > 0 && `about ${about(extraOutputTokens)} extra output tokens (estimate)`,
    extraOutputTokensIfEnforced > 0 &&
      `at least ${about(extraOutputTokensIfEnforced)} extra output tokens if enforced (estimate)`,
    rewrittenTokens > 0 && `${whole(rewrittenTokens)} tokens of cache rewrites${rewriteUsd ? ` (${dollars(rewriteUsd)})` : ""}`,
  ].filter((part) => part !== false);
}

function rewriteLines({ reason, advice, apiReasons, turns, tokens, usd }: RewriteRow): string[] {
  const reported = apiReasons.length > 0 ? `. The API's cache_miss_reason: ${apiReasons.join(", ")}` : "";
  return [
    `  ${reason}: ${counted(tokens, "token")} on ${counted(turns, "turn")}${usd ? `, ${dollars(usd)}` : ""}${reported}`,
    ...advice.map((sentences) => `    ${sentences}`),
  ];
}

/** `asLogged` is the report without the target, where there is one. */
export function costLines({ cost }: Report, asLogged: Report | undefined): string[] {
  const billed = ({ billedUsd, unpricedRequests, turnsWithoutUsage }: Report["cost"]): string =>
    (billedUsd === null ? "unknown" : dollars(billedUsd)) +
    (unpricedRequests > 0 ? `, ${counted(unpricedRequests, "request")} unpriced` : "") +
    (billedUsd !== null && turnsWithoutUsage > 0
      ? `, without ${counted(turnsWithoutUsage, "turn")} whose usage is not logged`
      : "");
  const lines = [
    asLogged ? `Billed: ${billed(asLogged.cost)}. The same tokens on the target: ${billed(cost)}.` : `Billed: ${billed(cost)}.`,
  ];
  if (cost.extraOutputTokens > 0) lines.push(`Extra output: about ${about(cost.extraOutputTokens)} tokens (estimate).`);
  if (cost.extraOutputTokensIfEnforced > 0)
    lines.push(`Extra output if enforced: at least ${about(cost.extraOutputTokensIfEnforced)} tokens (estimate).`);
  if (cost.rewrittenTokens > 0)
    lines.push(
      `Cache rewrites: ${whole(cost.rewrittenTokens)} tokens${cost.rewriteUsd ? `, ${dollars(cost.rewriteUsd)}` : ""} (measured).`,
    );
  return [...lines, ...cost.rewrites.flatMap(rewriteLines)];
}
