import type { Command } from "commander";
import { nothingReadable, readPaths } from "../shared/read-paths";
import { paragraphText } from "../shared/terminal";
import { checkLog, printOutcomeJson, writeHtmlIfAsked } from "./checked-log";
import { errorLines, InputCopy } from "./error-text";
import { applyGate } from "./gate";
import { type CheckFlags, settingsOf, withCheckOptions } from "./options";
import { checkText, worthTesting } from "./text-report";

async function check(paths: string[], options: CheckFlags): Promise<void> {
  const settings = await settingsOf(options, paths);
  const copy = new InputCopy();
  const outcome = checkLog(await readPaths(paths, (inputs) => copy.watch(inputs)), settings);
  const verdict = applyGate(outcome.survey, settings);
  const isEmpty = outcome.log.requests.length === 0;
  const error = isEmpty ? outcome.survey.mask.answer(copy.explainError()) : null;
  if (settings.json) await printOutcomeJson(outcome, error ? { error } : {});
  // Other text can have the word "error" in it too, so there the reason why it is no log is said as well.
  if (error && !settings.json) console.log(paragraphText([errorLines(error)]));
  if (error && error.kind !== "other") throw new Error("this is an error message and no log, so no request was checked.");
  if (isEmpty) throw nothingReadable(outcome.log);
  if (!settings.json) console.log(checkText(outcome, worthTesting(outcome.report), [verdict.sentence]));
  await writeHtmlIfAsked(outcome, settings);
  process.exitCode = verdict.passed ? 0 : 1;
}

export function registerCheck(program: Command): void {
  const command = program
    .command("check")
    .description("find the edits that break thinking blocks in logs, with no server")
    .argument("<path...>", "log files or folders; - is standard input");
  withCheckOptions(command)
    .addHelpText(
      "after",
      "\nExit status: 0 passed, 1 a finding or --require fails the check, 2 nothing readable or a wrong call.",
    )
    .action(check);
}
