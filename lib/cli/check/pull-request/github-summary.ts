import { appendFile, stat } from "node:fs/promises";
import { formatCount } from "@/lib/base/words";
import { formatChange, formatCode, formatListSection, formatProse } from "@/lib/report/share/markdown";
import { warn } from "../../shared/terminal";
import type { PullRequestAlert } from "./alert";
import type { RunVerdict } from "./run-verdict";

/** Writes the job summary of GitHub Actions. Every string that may quote the log or the source goes through a `format` function. */

const MAX_ALERTS = 30;
const MAX_CHANGES = 3;
/** GitHub shows none of a step's summary if it is larger. */
const MAX_STEP_BYTES = 1024 * 1024;
const LEVEL_NAMES = { error: "Error", warning: "Warning", note: "Note" };

function formatAlert({ name, level, isAllowed, message, remarks, changes, advice, leads }: PullRequestAlert): string[] {
  const leadItems = leads.map(({ label, reason }, index) => `${index + 1}. ${formatCode(label)}. ${formatProse(reason)}`);
  return [
    `### ${isAllowed ? "Allowed" : LEVEL_NAMES[level]}: ${formatCode(name)}`,
    ...[message, ...remarks].map(formatProse),
    ...changes.slice(0, MAX_CHANGES).flatMap(formatChange),
    ...(leadItems.length > 0 ? [leadItems.join("\n")] : []),
    ...(advice ? [`**Fix.** ${formatProse(advice)}`] : []),
  ];
}

export function formatJobSummary({ title, sentences, alerts, notCovered }: RunVerdict, maxAlerts = MAX_ALERTS): string {
  const leftOut = alerts.length - maxAlerts;
  const paragraphs = [
    `## ${title}`,
    sentences.map(formatProse).join(" "),
    ...alerts.slice(0, maxAlerts).flatMap(formatAlert),
    ...(leftOut > 0 ? [`This summary leaves out ${formatCount(leftOut, "alert")}. \`--sarif\` writes all.`] : []),
    ...formatListSection("What this run cannot prove", notCovered),
  ];
  // The blank line ends whatever an earlier command of the step left in the file.
  return `\n\n${paragraphs.join("\n\n")}\n`;
}

/** A summary that cannot be written is only warned about, since the run's result does not depend on it. */
export async function appendJobSummary(path: string, verdict: RunVerdict): Promise<void> {
  const whole = formatJobSummary(verdict);
  const usedBytes = (await stat(path).catch(() => null))?.size ?? 0;
  const fitting = [whole, formatJobSummary(verdict, 0)].find((text) => usedBytes + Buffer.byteLength(text) <= MAX_STEP_BYTES);
  if (fitting === undefined) return warn("The job summary was not written: this step's summary is full (1 MiB).");
  await appendFile(path, fitting).catch((error: Error) => warn(`The job summary was not written: ${error.message}`));
}
