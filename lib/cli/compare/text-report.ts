import { STATUS_LABELS, type Status } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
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

export function formatComparison(
  { sentence, cautions, doubts, causes }: FixOutcome,
  before: ComparedLog,
  after: ComparedLog,
): string {
  const head = [sentence, ...cautions, ...formatRun("before", before), ...formatRun("after", after)];
  return joinParagraphs([head, ...causes.map(formatCause), formatDoubts(doubts)]);
}
