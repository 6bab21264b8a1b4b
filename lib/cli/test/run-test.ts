import { CAUTIOUS_LOOP, DEFAULT_STEPS, TURNS_TO_FILL } from "@/lib/simulator/fill-plan";
import type { Behaviour } from "@/lib/simulator/scripted-model";
import { writeHtmlIfAsked } from "../check/checked-log";
import { applyGate } from "../check/gate";
import { type CheckSettings, resolveCheckSettings } from "../check/options";
import { publishRun } from "../check/pull-request/publish";
import { prepareSarifFile } from "../check/pull-request/sarif-file";
import { parseBaseUrl } from "../shared/options";
import { warn } from "../shared/terminal";
import { Dashboard } from "../upload/dashboard";
import type { FinishedTestRun } from "./finished-run";
import { findNotExercised, warnOfAllowedRefusal } from "./not-exercised";
import { printResult } from "./print-result";
import { hasOnlyEmptiedHistory } from "./refused-calls";
import { runAgent } from "./run-agent";
import { RunLog, resetOutFile } from "./run-log";
import type { TestRunOptions } from "./run-options";

/**
 * The `test` command. It serves the simulated API (`simulator-server.ts`), runs the agent against it with no way to a real provider
 * (`seal`) and with a clock that passes midnight (`clock`), and logs every call (`run-log.ts`). It then analyses that log as `check`
 * would, and says why the run failed (`failures.ts`) and what it left untested (`not-exercised.ts`).
 */

function chooseBehaviour({ call: calls = [], steps, fill = 0, seed }: TestRunOptions, canRunAgain: boolean): Behaviour {
  const usual = { calls, steps: steps ?? DEFAULT_STEPS, fill, seed };
  if (fill === 0 || steps !== undefined) return usual;
  return { ...usual, longestLoop: canRunAgain ? TURNS_TO_FILL : CAUTIOUS_LOOP };
}

/** A run is never repeated if its log shows a fault, because the next run might not. */
function hasCleanLog(run: FinishedTestRun, { failOn, allow }: CheckSettings): boolean {
  const { passed, status } = applyGate(run.checked.survey, { failOn, allow });
  return passed && (status === "healthy" || status === "untested" || hasOnlyEmptiedHistory(run));
}

async function publishTestRun(run: FinishedTestRun, settings: CheckSettings, command: string[], passed: boolean): Promise<void> {
  const agent = { command, exit: run.exit };
  // The advice on each situation is left out, as it can name the agent's tools.
  const notExercised = findNotExercised(run).map(({ id, label }) => `Not exercised: ${label} (\`${id}\`).`);
  const notCovered = [...warnOfAllowedRefusal(run), ...notExercised];
  await publishRun(run.checked, { ...settings, require: "healthy" }, { name: "test", passed, agent, notCovered });
}

export async function runTest(command: string[], options: TestRunOptions): Promise<void> {
  const { out, url, tag: tags = [] } = options;
  const logPaths = out === undefined ? [] : [out];
  const settings = await resolveCheckSettings({ source: ".", ...options }, logPaths);
  await prepareSarifFile(settings, logPaths);
  // The upload needs no tags, because each line of the log carries them.
  const dashboard = url === undefined ? null : new Dashboard(parseBaseUrl("--url", url), [], settings.json ? "stderr" : "stdout");

  async function runAndReport(behaviour: Behaviour, notes: string[]): Promise<void> {
    if (out !== undefined) await resetOutFile(out);
    const log = new RunLog(out, tags);
    try {
      const run = await runAgent({ command, options, settings, behaviour, log });
      if (run.shorterLoop !== null && hasCleanLog(run, settings)) {
        const note = `The command did not get through the long tool loops of --fill, perhaps because of a step limit. It was run again with at most ${run.shorterLoop} rounds in a loop.`;
        warn(`The command did not get through the long tool loops of --fill. Running it again with shorter ones.`);
        return await runAndReport({ ...behaviour, longestLoop: run.shorterLoop }, [note]);
      }
      const passed = await printResult(run, settings, notes);
      process.exitCode = passed ? 0 : 1;
      await publishTestRun(run, settings, command, passed);
      if (run.checked.log.requests.length === 0) return;
      await writeHtmlIfAsked(run.checked, settings);
      await dashboard?.uploadFiles(() => [log.openInput()]);
    } finally {
      log.removeTemporaryFolder();
    }
  }

  await runAndReport(chooseBehaviour(options, command.length > 0), []);
}
