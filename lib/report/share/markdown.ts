import { STATUS_LABELS } from "@/lib/base/vocabulary";
import { capitalise, formatApproximate, formatCount, formatDollars, formatInteger, toExcerpt } from "@/lib/base/words";
import type { CostFigures } from "@/lib/cost/figures";
import { getRewriteBasis } from "@/lib/cost/figures";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { FindingView, ShownChange } from "@/lib/protocol/results";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import type { SessionView } from "@/lib/protocol/session-view";
import { LEVEL_MEANINGS } from "@/lib/protocol/share-levels";
import { describeCacheCharges } from "@/lib/view/cache/findings";
import { describeCacheReads, isOnlyAboutCache, usesCache } from "@/lib/view/cache/log-text";
import { describeMissingCosts, hasUsage } from "@/lib/view/cost-text";
import { findDigestChanges } from "@/lib/view/diff-sides";
import { makeFence } from "@/lib/view/fence";
import { buildLifetimeBars } from "@/lib/view/lifetime-bars";
import { describeAgreement, describePrediction } from "@/lib/view/timeline/names";
import { describeMoreChanges, formatDiff } from "../diff-text";

/**
 * Writes a session's summary as Markdown, to paste into a ticket. Text from the log must not become a link, an image or a mention
 * there, so every string goes through `formatProse`, `formatCode` or `formatCodeBlock`.
 */

const MAX_FINDINGS = 10;
const MAX_CHANGES = 3;
const MAX_MODELS = 5;
const MAX_SNIPPET = 4000;
const SNIPPET_TOO_LONG = "The fix's snippet is too long for a summary. Copy it from the session.";
const TWO_CALLS = "An earlier call in another conversation (-), against this call (+):";
const DIFF_SIZE = { places: 5, width: 200 };
const SIGNS = { removed: "-", added: "+", same: " " };

export function formatCode(text: string): string {
  const line = toExcerpt(text, 300);
  const fence = makeFence(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/** Issue trackers turn URLs, `@name` and `#12` into links and notifications even when escaped, but not inside code. */
const AUTOLINKED = /[@#]\w|:\/\/|www\./i;

function escapeText(text: string): string {
  return text.replace(/\S+/g, (word) => (AUTOLINKED.test(word) ? formatCode(word) : word.replace(/[\\`*_[\]<>#|~&!$]/g, "\\$&")));
}

/** Formats one line as plain text, except that what stands in `backticks` stays code. */
export function formatProse(text: string): string {
  const pieces = toExcerpt(text, 1000)
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 === 1 ? formatCode(piece) : escapeText(piece)));
  let line = "";
  // Two code spans that touch would read as one longer fence, and their content would become live Markdown.
  for (const piece of pieces) line += line.endsWith("`") && piece.startsWith("`") ? ` ${piece}` : piece;
  // Escapes a start such as "1." or "-", which would begin a list.
  return line.replace(/^(\d*)([-+=.)])/, "$1\\$2");
}

function formatCodeBlock(language: string, text: string): string {
  const clean = text.replace(/(?![\n\t])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, "\uFFFD");
  const fence = makeFence(clean, 3);
  return `${fence}${language}\n${clean}\n${fence}`;
}

export function formatChange(change: ShownChange): string[] {
  const { places, more } = formatDiff(change, DIFF_SIZE);
  const { path, move } = change;
  if (places.length === 0 && !move) return [];
  const location = move ? `moved from ${move.from} to ${move.to}` : path;
  const lines = [`@@ ${toExcerpt(location, 200)} @@`];
  for (const { side, text, marks } of places.flat()) {
    lines.push(`${SIGNS[side]} ${text}`);
    if (marks) lines.push(`  ${marks}`);
  }
  if (more) lines.push(`  ${more}`);
  return [formatCodeBlock("diff", lines.join("\n"))];
}

function formatFinding(finding: FindingView, changes: ShownChange[]): string[] {
  const { label, message, cause, severity, path, fix } = finding;
  const charges = describeCacheCharges(finding);
  const diffs = changes.slice(0, MAX_CHANGES).flatMap(formatChange);
  const location = path ? ` at ${formatCode(path)}` : "";
  const paragraphs = [
    `### ${formatProse(label)}`,
    `${formatCode(cause)} (${severity})${location}. ${formatProse(message)}`,
    ...(charges ? [`**Cache cost.** ${formatProse(capitalise(charges))}.`] : []),
    ...(isCacheFault(cause) && diffs.length > 0 ? [TWO_CALLS] : []),
    ...diffs,
  ];
  if (changes.length > MAX_CHANGES) paragraphs.push(`And ${describeMoreChanges(changes.length, MAX_CHANGES)}.`);
  if (!fix) return paragraphs;
  paragraphs.push(`**Fix.** ${formatProse(fix.advice)}`);
  if (fix.betaHeaders.length > 0) paragraphs.push(`Beta header: ${fix.betaHeaders.map(formatCode).join(", ")}`);
  // A shortened snippet would be a wrong fix, so a long one is left out whole.
  if (fix.snippet) paragraphs.push(fix.snippet.length <= MAX_SNIPPET ? formatCodeBlock("", fix.snippet) : SNIPPET_TOO_LONG);
  return paragraphs;
}

const formatUsd = (usd: number | null): string => (usd === null ? "unpriced" : formatDollars(usd));
const formatEstimate = (tokens: number): string => (tokens > 0 ? `about ${formatApproximate(tokens)}` : "0");

/** Each total is followed by its causes, which add up to it. */
function listCacheRows(cost: CostFigures): string[][] {
  const { rewrittenTokens, rewriteUsd, rewrites, missedTokens, missedUsd, cache } = cost;
  const nameCause = (label: string): string => `… ${formatProse(label)}`;
  const rewriteRows = [
    [
      `Cache rewrites (${getRewriteBasis(cost)})`,
      formatInteger(rewrittenTokens),
      rewrittenTokens === 0 ? "" : formatUsd(rewriteUsd),
    ],
    ...rewrites.map(({ label, tokens, usd }) => [nameCause(label), formatInteger(tokens), formatUsd(usd)]),
  ];
  if (missedTokens === 0) return rewriteRows;
  return [
    ...rewriteRows,
    ["Missed cache reads (estimate)", formatEstimate(missedTokens), formatUsd(missedUsd)],
    ...cache.missed.map(({ label, tokens, usd }) => [nameCause(label), formatEstimate(tokens), formatUsd(usd)]),
  ];
}

/** Lifetimes are compared only if another one is advised. */
function describeCache({ cache }: CostFigures): string[] {
  const { reads, apiReasons, policies, advice } = cache;
  const prices = buildLifetimeBars(policies).bars.map(({ label, price }) => `${label.toLowerCase()} ${price}`);
  const paragraphs = [
    usesCache(cache) && describeCacheReads(reads).join(" "),
    ...apiReasons.map(
      ({ reason, requests }) =>
        `The API's ${formatCode("cache_miss_reason")} was ${formatCode(reason)} on ${formatCount(requests, "request")}.`,
    ),
    advice && formatProse(`Input cost by cache lifetime (estimate): ${prices.join("; ")}. ${advice.message}`),
  ];
  return paragraphs.flatMap((paragraph) => paragraph || []);
}

function formatCostTable(view: SessionView): string[] {
  const { cost, target } = view;
  if (!hasUsage(view)) return ["The cost is unknown: the log has no token counts."];
  const { outputTokens, extraOutputTokens: paid, extraOutputTokensIfEnforced: atRisk } = cost;
  const rows = [
    ["Cost", "Tokens", "USD"],
    ["---", "---:", "---:"],
    [
      `Output; all that ${target ? "the target would bill" : "was billed"}`,
      formatInteger(outputTokens),
      formatUsd(cost.billedUsd),
    ],
    ...listCacheRows(cost),
    ["Extra output (estimate)", formatEstimate(paid), paid === 0 ? "" : formatUsd(cost.extraOutputUsd)],
  ];
  if (atRisk > 0) rows.push(["Extra output if signatures were enforced (estimate)", formatEstimate(atRisk), ""]);
  return [rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n"), ...describeMissingCosts(cost), ...describeCache(cost)];
}

/** Formats a heading with a bulleted list, or nothing if there are no items. */
export function formatListSection(heading: string, items: string[]): string[] {
  return items.length > 0 ? [`### ${heading}`, items.map((item) => `- ${formatProse(item)}`).join("\n")] : [];
}

export function formatMarkdown(digest: SessionDigest): string {
  const { view, level } = digest;
  const models = [...new Set(view.requests.flatMap(({ model }) => model ?? []))].slice(0, MAX_MODELS);
  const turns = view.conversations.reduce((sum, conversation) => sum + conversation.turns, 0);
  const findings = view.findings.slice(0, MAX_FINDINGS);
  const omittedFindings = view.findings.length - findings.length;
  const doubts = view.doubts.map(({ message }) => message);
  const levelNote = level === "structure" ? ` ${LEVEL_MEANINGS.structure}` : "";
  const paragraphs = [
    `## ${formatProse(view.title)}`,
    [`**${STATUS_LABELS[view.status]}**`, ...models.map(formatCode), formatCount(turns, "turn")].join(" · "),
    ...(view.target ? [formatProse(describePrediction(view.target))] : []),
    formatProse(view.headline.join(" ")),
    ...formatListSection("Doubts", doubts),
    ...(isOnlyAboutCache(view) && !view.target ? [] : [describeAgreement(view)]),
    ...formatCostTable(view),
    ...findings.flatMap((finding, index) => formatFinding(finding, findDigestChanges(digest, index))),
    ...(omittedFindings > 0 ? [`And ${formatCount(omittedFindings, "more finding")}.`] : []),
    ...formatListSection("What this log cannot prove", view.cannotProve),
    `_Prefixscope summary at the ${level} level.${levelNote}_`,
  ];
  return `${paragraphs.join("\n\n")}\n`;
}
