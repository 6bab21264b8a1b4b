import type { Command } from "commander";
import { type CheckOptions, settingsOf, withCheckOptions } from "./check-options";
import { checkText, worthTesting } from "./check-text";
import { applyGate } from "./gate";
import { outcomeJson, outcomeOf, writeHtmlIfAsked } from "./outcome";
import { nothingReadable, readPaths } from "./read-paths";

async function check(paths: string[], options: CheckOptions): Promise<void> {
  const settings = await settingsOf(options, paths);
  const outcome = outcomeOf(await readPaths(paths), settings);
  const verdict = applyGate(outcome.report, outcome.examination, settings);

  if (settings.json) console.log(outcomeJson(outcome));
  if (outcome.log.requests.length === 0) throw nothingReadable(outcome.log);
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
