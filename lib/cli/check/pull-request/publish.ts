import { writeFile } from "node:fs/promises";
import { formatCount } from "@/lib/base/words";
import { toSafeJson, toSafeLine } from "../../shared/terminal";
import { type CheckedLog, checkLog } from "../checked-log";
import type { CheckSettings } from "../options";
import { formatAnnotations } from "./github-annotations";
import { appendJobSummary } from "./github-summary";
import { Repository } from "./repository";
import { judgeRun, type RunOutcome, type RunVerdict } from "./run-verdict";
import { buildSarif } from "./sarif";

/**
 * Takes a run's result to a pull request. `run-verdict.ts` turns the run into alerts, each with a place in the repository. They are
 * then written as SARIF if that was asked for, and on GitHub Actions as annotations and a job summary.
 */

/**
 * Under `--show-secrets` the log is checked again. Masking the finished report would miss a key that a label has cut in half,
 * so what goes to a pull request is built from masked text.
 */
async function maskCheckedLog(checked: CheckedLog, settings: CheckSettings): Promise<CheckedLog> {
  return settings.showSecrets ? checkLog(checked.log, { ...settings, showSecrets: false }, checked.findOrigin) : checked;
}

/** Unlike a log, the file is not private: a later step of the job may run as another user. */
async function writeSarif(path: string, verdict: RunVerdict, repository: Repository): Promise<void> {
  await writeFile(path, `${toSafeJson(JSON.stringify(buildSarif(verdict, repository), null, 2))}\n`).catch((error: Error) => {
    throw new Error(`the SARIF file could not be written: ${toSafeLine(error.message)}`);
  });
  console.error(toSafeLine(`Wrote ${path}, with ${formatCount(verdict.alerts.length, "result")}.`));
}

export async function publishRun(checked: CheckedLog, settings: CheckSettings, outcome: RunOutcome): Promise<void> {
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY } = process.env;
  const isOnGithub = GITHUB_ACTIONS === "true";
  const { sarif, source, json } = settings;
  if (sarif === undefined && !isOnGithub) return;

  const { survey } = await maskCheckedLog(checked, settings);
  const repository = new Repository(source ?? ".");
  const logFiles = outcome.agent ? [] : survey.report.requests.slice(0, 1).map(({ file }) => file);
  const runPlace = repository.placeRun(outcome.agent?.command ?? logFiles);
  const verdict = judgeRun(outcome, { survey, gate: settings, repository, runPlace, hasSource: source !== undefined });

  if (isOnGithub) {
    // The runner reads commands from both streams, and under `--json` the standard output holds only the report.
    const print = json ? console.error : console.log;
    for (const annotation of formatAnnotations(verdict.alerts)) print(annotation);
    if (GITHUB_STEP_SUMMARY) await appendJobSummary(GITHUB_STEP_SUMMARY, verdict);
  }
  if (sarif !== undefined) await writeSarif(sarif, verdict, repository);
}
