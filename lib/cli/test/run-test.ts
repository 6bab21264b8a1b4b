import { once } from "node:events";
import { getModelRules, type ModelTable } from "@/lib/model/models";
import { CAUTIOUS_LOOP, DEFAULT_STEPS } from "@/lib/simulator/fill-plan";
import type { Account } from "@/lib/simulator/signatures";
import { DEFAULT_MODEL, type StandIn } from "@/lib/simulator/stand-in";
import { checkLog, printReportJson, writeHtmlIfAsked } from "../check/checked-log";
import { formatDoubts } from "../check/doubt-lines";
import { type CheckFlags, type CheckSettings, resolveCheckSettings } from "../check/options";
import { formatCheckReport } from "../check/text-report";
import { parseBaseUrl } from "../shared/options";
import type { CommandExit } from "../shared/run-command";
import { listenForStop, STOP_OR_QUIT_SIGNALS } from "../shared/stop-signal";
import { joinParagraphs } from "../shared/terminal";
import { Dashboard } from "../upload/dashboard";
import { DUMMY_KEY, runAgent } from "./agent-process";
import { describeRunFailures } from "./failures";
import { type FinishedTestRun, formatNames } from "./finished-run";
import { findNotExercised, formatNotExercised } from "./not-exercised";
import { RunLog, resetOutFile } from "./run-log";
import { SimulatorServer } from "./simulator-server";

/**
 * The `test` command. It serves the simulated API (`simulator-server.ts`), runs the agent against it (`agent-process.ts`), and logs
 * every call (`run-log.ts`). It then analyses that log as `check` would, and says why the run failed or what a pass leaves untested.
 */

export interface TestRunOptions extends CheckFlags {
  call?: string[];
  steps?: number;
  fill?: number;
  seed: string;
  account: Account;
  port?: number;
  out?: string;
  url?: string;
  tag?: string[];
}

/** How long requests that are still open at the end of the run get to finish. */
const DRAIN_MS = 1000;

/** Serves while the command runs. Without a command, serves until Ctrl-C and returns null. */
async function serveAgent(
  simulator: SimulatorServer,
  command: string[],
  { port = 0, json = false }: TestRunOptions,
): Promise<CommandExit | null> {
  const http = await simulator.listen(port);
  try {
    if (command.length > 0) return await runAgent(command, http.origin, json ? "stderr" : "stdout");
    const stopped = once(listenForStop(STOP_OR_QUIT_SIGNALS), "abort");
    const print = json ? console.error : console.log;
    print(
      `Simulating the API until Ctrl-C. Run your agent with:\n  ANTHROPIC_BASE_URL=${http.origin} ANTHROPIC_API_KEY=${DUMMY_KEY}`,
    );
    await stopped;
    return null;
  } finally {
    await http.drain(DRAIN_MS);
  }
}

/** Says which model answered, if that is not the model that the agent asked for. */
function describeStandIn({ replaced, target }: StandIn, models: ModelTable): string[] {
  if (replaced.size === 0) return [];
  const reason = target === null ? ", for which the API is not known to verify thinking signatures" : "";
  const lines = [`${target ?? DEFAULT_MODEL} answered in place of ${formatNames([...replaced])}${reason}.`];
  const withoutSystemMessages = [...replaced].filter((model) => !getModelRules(models, model).systemMessages);
  if (withoutSystemMessages.length > 0)
    lines.push(
      `System-role messages get a 400 from ${formatNames(withoutSystemMessages)}. If your fix uses them, switch to the newer model in the same release.`,
    );
  return lines;
}

/** Prints the result, and returns whether the run passed. */
async function printResult(run: FinishedTestRun, standIn: StandIn, settings: CheckSettings): Promise<boolean> {
  const { checked, exit, unservedRequests } = run;
  const failures = describeRunFailures(run, settings);
  const passed = failures.length === 0;
  const notExercised = findNotExercised(run);
  const passLine = exit ? "Passed: the command succeeded, and no finding fails the run." : "Passed: no finding fails the run.";
  const closingParagraphs = checked.survey.mask.answer([
    [...describeStandIn(standIn, settings.models), ...unservedRequests.map((request) => `Not served: ${request}`)],
    // What was not exercised qualifies a pass, and would only distract from a failure.
    passed ? formatNotExercised(notExercised) : [],
    passed ? [passLine] : failures,
  ]);
  if (settings.json) {
    await printReportJson(checked, { test: { passed, command: exit, failures, notExercised } });
    console.error(joinParagraphs(closingParagraphs));
  } else if (checked.log.requests.length > 0) {
    console.log(`\n${formatCheckReport(checked, ...closingParagraphs)}`);
  } else {
    console.log(`\n${joinParagraphs([formatDoubts(checked.survey.report.doubts), ...closingParagraphs])}`);
  }
  return passed;
}

export async function runTest(command: string[], options: TestRunOptions): Promise<void> {
  const { call: calls = [], steps = DEFAULT_STEPS, fill = 0, seed, account, out, url, tag: tags = [] } = options;
  const settings = await resolveCheckSettings(options, out === undefined ? [] : [out]);
  // The upload needs no tags, because each line of the log carries them.
  const dashboard = url === undefined ? null : new Dashboard(parseBaseUrl("--url", url), [], settings.json ? "stderr" : "stdout");
  if (out !== undefined) await resetOutFile(out);
  const log = new RunLog(out, tags);
  try {
    const longestLoop = fill > 0 && options.steps === undefined ? CAUTIOUS_LOOP : steps;
    const behaviour = { calls, steps, fill, longestLoop, seed, account };
    const simulator = new SimulatorServer({
      ...settings,
      ...behaviour,
      isProviderHost: () => false,
      onCall: (call) => log.add(call),
      onUnservedCall: () => log.countUnservedCall(),
    });
    const exit = await serveAgent(simulator, command, options);
    const checked = checkLog(await log.read(), settings);
    const run = {
      checked,
      behaviour,
      coverage: simulator.model.coverage,
      exit,
      unservedRequests: [...simulator.unservedRequests],
    };
    const passed = await printResult(run, simulator.standIn, settings);
    process.exitCode = passed ? 0 : 1;
    if (checked.log.requests.length === 0) return;
    await writeHtmlIfAsked(checked, settings);
    await dashboard?.uploadFiles(() => [log.openInput()]);
  } finally {
    log.removeTemporaryFolder();
  }
}
