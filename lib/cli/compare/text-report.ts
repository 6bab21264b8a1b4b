import { STATUS_LABELS, type Status } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import { type CacheFigures, computeReadPercent } from "@/lib/cost/cache-figures";
import type { ComparedCause, FixOutcome } from "@/lib/engine";
import type { Problem } from "@/lib/log/log";
import { formatDoubts } from "../check/doubt-lines";
import { formatProblemLine } from "../shared/read-paths";
import { formatLabelledLine, joinParagraphs } from "../shared/terminal";

/** Formats what `compare` prints without `--json`. */

/** One of the two runs. `compare --json` prints these fields as `before` and `after`. */
export interface ComparedLog {
  path: string;
  status: Status;
  requests: number;
  conversations: number;
  problems: Problem[];
  /** The `cause:kind` of the run's findings that `--allow` left out of the comparison. */
  allowed: string[];
  /** The run's input tokens, and the `cause:kind` of its faults in the use of the prompt cache. */
  cache: { tokens: CacheFigures["tokens"]; faults: string[] };
}

const MAX_PROBLEMS = 5;

function formatRun(name: string, { path, status, requests, conversations, problems, allowed }: ComparedLog): string[] {
  const size = `${formatCount(requests, "request")} in ${formatCount(conversations, "conversation")}`;
  const skipped = problems.length > 0 ? `. Skipped, with ${formatCount(problems.length, "problem")}:` : "";
  return [
    formatLabelledLine(name, `${path}: ${STATUS_LABELS[status].toLowerCase()}, ${size}${skipped}`),
    ...problems.slice(0, MAX_PROBLEMS).map((problem) => formatLabelledLine("", formatProblemLine(problem))),
    ...(allowed.length > 0 ? [formatLabelledLine("", `Allowed, and not compared: ${allowed.join(", ")}`)] : []),
  ];
}

function formatCause({ state, cause, label, reason, cautions, unprovable }: ComparedCause): string[] {
  return [
    `${unprovable ? "NOT PROVABLE" : state.replace("_", " ").toUpperCase()} ${cause}`,
    `  ${label}.`,
    formatLabelledLine("why", reason),
    ...cautions.map((caution) => formatLabelledLine("note", caution)),
  ];
}

/** Whether a cache fault shows depends on the run's traffic, so the two runs are put side by side, and neither is judged. */
function formatCacheFaults(before: ComparedLog, after: ComparedLog): string[] {
  if (before.cache.faults.length + after.cache.faults.length === 0) return [];
  const formatSide = (name: string, { tokens, faults }: ComparedLog["cache"]): string =>
    formatLabelledLine(name, `${computeReadPercent(tokens)}% of the input was read; ${faults.join(", ") || "no fault shows"}`);
  return [
    "The prompt cache, which does not change the exit status:",
    formatSide("before", before.cache),
    formatSide("after", after.cache),
  ];
}

export function formatComparison(
  { sentence, cautions, doubts, causes }: FixOutcome,
  before: ComparedLog,
  after: ComparedLog,
): string {
  const head = [sentence, ...cautions, ...formatRun("before", before), ...formatRun("after", after)];
  return joinParagraphs([head, ...causes.map(formatCause), formatCacheFaults(before, after), formatDoubts(doubts)]);
}
