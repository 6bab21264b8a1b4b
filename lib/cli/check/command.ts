import type { Command } from "commander";
import { createNothingReadableError, readPaths } from "../shared/read-paths";
import { joinParagraphs } from "../shared/terminal";
import { checkLog, printReportJson, writeHtmlIfAsked } from "./checked-log";
import { formatApiError, InputCopy } from "./error-text";
import { applyGate } from "./gate";
import { addCheckOptions, type CheckFlags, resolveCheckSettings } from "./options";
import { publishRun } from "./pull-request/publish";
import { prepareSarifFile } from "./pull-request/sarif-file";
import { formatCheckReport, suggestSituations } from "./text-report";

async function runCheck(paths: string[], flags: CheckFlags): Promise<void> {
  const settings = await resolveCheckSettings(flags, paths);
  await prepareSarifFile(settings, paths);
  const inputCopy = new InputCopy();
  const log = await readPaths(paths, (inputs) => inputCopy.watch(inputs));
  const checked = await checkLog(log, settings);
  const { survey } = checked;

  // Input without any request may be an error message from the API, which is worth explaining.
  const isEmpty = log.requests.length === 0;
  const apiError = isEmpty ? survey.mask.answer(inputCopy.explainError()) : null;
  if (settings.json) await printReportJson(checked, apiError ? { error: apiError } : {});
  else if (apiError) console.log(joinParagraphs([formatApiError(apiError)]));
  if (isEmpty) await publishRun(checked, settings, { name: "check", passed: false, notCovered: [] });
  // An unrecognised error may be any text with the word "error" in it, so then the reason why it is no log is given too.
  if (apiError && apiError.kind !== "other")
    throw new Error("this is an error message and not a log, so no request was checked.");
  if (isEmpty) throw createNothingReadableError(log);

  const gate = applyGate(survey, settings);
  const notCovered = suggestSituations(survey.report);
  if (!settings.json) console.log(formatCheckReport(checked, notCovered, [gate.sentence]));
  await publishRun(checked, settings, { name: "check", passed: gate.passed, notCovered });
  await writeHtmlIfAsked(checked, settings);
  process.exitCode = gate.passed ? 0 : 1;
}

export function registerCheck(program: Command): void {
  const command = program
    .command("check")
    .description("find the edits that break thinking blocks in logs, with no server")
    .argument("<path...>", "log files or folders; - is standard input");
  addCheckOptions(command)
    .addHelpText(
      "after",
      "\nExit status: 0 passed; 1 failed, because of a finding or --require; 2 nothing was readable, or the usage is wrong.",
    )
    .action(runCheck);
}
