import { createDollarFormat, formatApproximate, formatCount, formatDollars, formatInteger } from "@/lib/base/words";
import { type CacheFigures, type MissedRow, POLICY_LABELS } from "@/lib/cost/cache-figures";
import { getRewriteBasis, type RewriteRow } from "@/lib/cost/figures";
import type { Report } from "@/lib/report/report-types";

/** Formats what `check` prints about the prompt cache. A well-cached log gets two lines, and a log without the cache none. */

const formatPrice = (usd: number | null): string => (usd ? `, ${formatDollars(usd)}` : "");

function formatReads({ tokens, reads }: CacheFigures): string[] {
  if (tokens.read + tokens.written === 0) return [];
  const { judged, agreed, warm, summed } = reads;
  const sentences = [
    `Cache: ${formatInteger(tokens.read)} tokens read, ${formatInteger(tokens.written)} written, ${formatInteger(tokens.uncached)} never cached.`,
    judged > 0 &&
      `The cache model agreed with usage on ${formatInteger(agreed)} of ${formatCount(judged, "read")} that it could judge.`,
    warm > 0 && `${formatCount(warm, "request")} had a warm start, from outside this log.`,
    summed > 0 && `${formatCount(summed, "request")} summed the steps of a server tool.`,
  ];
  return [sentences.filter(Boolean).join(" ")];
}

function formatRewrite({ reason, advice, apiReasons, turns, tokens, estimated, usd }: RewriteRow): string[] {
  const reported = apiReasons.length > 0 ? `. The API's cache_miss_reason: ${apiReasons.join(", ")}` : "";
  return [
    `  ${reason}: ${formatCount(tokens, "token")}${estimated ? " (estimate)" : ""} on ${formatCount(turns, "turn")}${formatPrice(usd)}${reported}`,
    ...advice.map((sentences) => `    ${sentences}`),
  ];
}

function formatRewrites({ rewrittenTokens, rewriteUsd, rewrites }: Report["cost"]): string[] {
  if (rewrittenTokens === 0) return [];
  const basis = getRewriteBasis({ rewrites });
  return [
    `Cache rewrites: ${formatInteger(rewrittenTokens)} tokens${formatPrice(rewriteUsd)} (${basis}).`,
    ...rewrites.flatMap(formatRewrite),
  ];
}

function formatMissedReads({ cost: { missedTokens, missedUsd }, cache }: Report): string[] {
  if (missedTokens === 0) return [];
  const formatRow = ({ cause, tokens, turns, usd }: MissedRow): string =>
    `  ${cause}: about ${formatApproximate(tokens)} tokens on ${formatCount(turns, "turn")}${formatPrice(usd)}`;
  return [
    `Missed cache reads: about ${formatApproximate(missedTokens)} tokens${formatPrice(missedUsd)} (estimate).`,
    ...cache.missed.map(formatRow),
  ];
}

/** Lists the reasons that no row of rewrites has shown. */
function formatApiReasons({ cost, cache }: Report): string[] {
  const shown = new Set(cost.rewrites.flatMap(({ apiReasons }) => apiReasons));
  const others = cache.apiReasons.filter(({ reason }) => !shown.has(reason));
  const list = others.map(({ reason, requests }) => `${reason} on ${formatCount(requests, "request")}`).join(", ");
  return others.length > 0 ? [`The API's cache_miss_reason: ${list}.`] : [];
}

function formatPolicies({ policies, advice, tokens }: CacheFigures): string[] {
  const priced = policies.flatMap(({ inputUsd, ...row }) => (inputUsd === null ? [] : { inputUsd, ...row }));
  if (priced.length < 2 || tokens.read + tokens.written === 0) return [];
  const formatUsd = createDollarFormat(priced.map(({ inputUsd }) => inputUsd));
  const prices = priced.map(({ policy, inputUsd, pings }) => {
    const count = pings ? ` (${formatCount(pings, "ping")})` : "";
    return `${POLICY_LABELS[policy].toLowerCase()} ${formatUsd(inputUsd)}${count}`;
  });
  return [`Input cost by cache lifetime (estimate): ${prices.join("; ")}.`, ...(advice ? [`  ${advice.message}`] : [])];
}

export function formatCache(report: Report): string[] {
  return [
    ...formatReads(report.cache),
    ...formatRewrites(report.cost),
    ...formatMissedReads(report),
    ...formatApiReasons(report),
    ...formatPolicies(report.cache),
  ];
}
