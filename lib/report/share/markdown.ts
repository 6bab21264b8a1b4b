import { about, counted, dollars, excerpt, whole } from "@/lib/base/words";
import { STATUS_LABELS } from "@/lib/model/vocabulary";
import type { FindingView, ShownChange } from "@/lib/protocol/results";
import type { SessionDigest } from "@/lib/protocol/session-digest";
import type { SessionView } from "@/lib/protocol/session-view";
import { LEVEL_MEANINGS } from "@/lib/protocol/share-levels";
import { costGaps, hasUsage } from "@/lib/view/cost-gaps";
import { changesOf } from "@/lib/view/diff-sides";
import { describeAgreement, describePrediction } from "@/lib/view/timeline/names";
import { describeMoreChanges, formatDiff } from "../diff-text";

const MAX_FINDINGS = 10;
const MAX_CHANGES = 3;
const MAX_SNIPPET = 4000;
const TOO_LONG = "The fix's snippet is too long for a summary, and a cut one is no fix. Copy it from the session.";
const DIFF_SIZE = { places: 5, width: 200 };
const SIGNS = { removed: "-", added: "+", same: " " };

function fenceFor(text: string, shortest: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

function code(text: string): string {
  const line = excerpt(text, 300);
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/** Trackers make links of addresses and notify people on `@name` even where the Markdown is escaped, but not inside code. */
const LIVE_WORD = /[@#]\w|:\/\/|www\./i;

function escaped(text: string): string {
  return text.replace(/\S+/g, (word) => (LIVE_WORD.test(word) ? code(word) : word.replace(/[\\`*_[\]<>#|~&!]/g, "\\$&")));
}

/** One line that stays text, apart from what `backticks` mark as code. */
function prose(text: string): string {
  return (
    excerpt(text, 1000)
      .split(/`([^`]+)`/)
      .map((piece, index) => (index % 2 === 1 ? code(piece) : escaped(piece)))
      .filter((piece) => piece !== "")
      // Two code spans that touch would read as one longer fence, which frees what is in them.
      .reduce((line, piece) => (line.endsWith("`") && piece.startsWith("`") ? `${line} ${piece}` : line + piece), "")
      .replace(/^(\d*)([-+=.)])/, "$1\\$2")
  );
}

function block(language: string, text: string): string {
  const clean = text.replace(/(?![\n\t])[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, "\uFFFD");
  return `${fenceFor(clean, 3)}${language}\n${clean}\n${fenceFor(clean, 3)}`;
}

function diffOf(change: ShownChange): string[] {
  const { places, more } = formatDiff(change, DIFF_SIZE);
  const { path, move } = change;
  if (places.length === 0 && !move) return [];
  const lines = places.flatMap((place) =>
    place.flatMap(({ side, text, marks }) => [`${SIGNS[side]} ${text}`, ...(marks ? [`  ${marks}`] : [])]),
  );
  const heading = `@@ ${excerpt(move ? `moved from ${move.from} to ${move.to}` : path, 200)} @@`;
  return [block("diff", [heading, ...lines, ...(more ? [`  ${more}`] : [])].join("\n"))];
}

function findingSection({ label, message, cause, severity, path, fix }: FindingView, changes: ShownChange[]): string[] {
  return [
    `### ${prose(label)}`,
    `${code(cause)} (${severity})${path ? ` at ${code(path)}` : ""}. ${prose(message)}`,
    ...changes.slice(0, MAX_CHANGES).flatMap(diffOf),
    ...(changes.length > MAX_CHANGES ? [`And ${describeMoreChanges(changes.length, MAX_CHANGES)}.`] : []),
    ...(fix ? [`**Fix.** ${prose(fix.advice)}`] : []),
    ...(fix?.betaHeaders.length ? [`Beta header: ${fix.betaHeaders.map(code).join(", ")}`] : []),
    ...(fix?.snippet ? [fix.snippet.length <= MAX_SNIPPET ? block("", fix.snippet) : TOO_LONG] : []),
  ];
}

function costSection(view: SessionView): string[] {
  const { cost, target } = view;
  if (!hasUsage(view)) return ["The cost is unknown: the log has no token counts."];
  const priced = (tokens: number, usd: number | null): string => (tokens === 0 ? "" : usd === null ? "unpriced" : dollars(usd));
  const estimate = (tokens: number): string => (tokens > 0 ? `about ${about(tokens)}` : "0");
  const { outputTokens, rewrittenTokens, extraOutputTokens: paid, extraOutputTokensIfEnforced: atRisk } = cost;
  const rows = [
    [`Output; all that ${target ? "the target would bill" : "was billed"}`, whole(outputTokens), priced(1, cost.billedUsd)],
    ["Cache rewrites (measured)", whole(rewrittenTokens), priced(rewrittenTokens, cost.rewriteUsd)],
    ["Extra output (estimate)", estimate(paid), priced(paid, cost.extraOutputUsd)],
    ...(atRisk > 0 ? [["Extra output if enforced (estimate)", estimate(atRisk), ""]] : []),
  ];
  const table = [["Cost", "Tokens", "USD"], ["---", "---:", "---:"], ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return [table.join("\n"), ...costGaps(cost)];
}

/** A summary to paste into a ticket. */
export function markdownOf(digest: SessionDigest): string {
  const { view, level } = digest;
  const models = [...new Set(view.requests.flatMap(({ model }) => model ?? []))].slice(0, 5);
  const turns = view.conversations.reduce((sum, conversation) => sum + conversation.turns, 0);
  const findings = view.findings.slice(0, MAX_FINDINGS);
  const more = view.findings.length - findings.length;
  const paragraphs = [
    `## ${prose(view.title)}`,
    [`**${STATUS_LABELS[view.status]}**`, ...models.map(code), counted(turns, "turn")].join(" · "),
    ...(view.target ? [prose(describePrediction(view.target))] : []),
    prose(view.headline.join(" ")),
    ...(view.doubts.length > 0 ? ["### Doubts", view.doubts.map(({ message }) => `- ${prose(message)}`).join("\n")] : []),
    describeAgreement(view),
    ...costSection(view),
    ...findings.flatMap((finding, index) => findingSection(finding, changesOf(digest, index))),
    ...(more > 0 ? [`And ${counted(more, "more finding")}.`] : []),
    ...(view.cannotProve.length > 0
      ? ["### What this log cannot prove", view.cannotProve.map((sentence) => `- ${prose(sentence)}`).join("\n")]
      : []),
    `_Prefixscope summary at the ${level} level.${level === "structure" ? ` ${LEVEL_MEANINGS.structure}` : ""}_`,
  ];
  return `${paragraphs.join("\n\n")}\n`;
}
