import { once } from "node:events";
import { type ModelTable, rulesOf } from "@/lib/model/models";
import type { Account } from "@/lib/simulator/signatures";
import { DEFAULT_MODEL, type StandIn } from "@/lib/simulator/stand-in";
import { checkLog, printOutcomeJson, writeHtmlIfAsked } from "../check/checked-log";
import { doubtLines } from "../check/doubt-lines";
import { type CheckFlags, type CheckSettings, settingsOf } from "../check/options";
import { checkText } from "../check/text-report";
import { listen } from "../shared/http-server";
import { baseAddress } from "../shared/options";
import { ENDING_SIGNALS, stopSignal } from "../shared/stop-signal";
import { paragraphText } from "../shared/terminal";
import { Dashboard } from "../upload/dashboard";
import { retried } from "../upload/retried-upload";
import { DUMMY_KEY, type Ending, runAgent } from "./agent-process";
import { failureLines } from "./failures";
import { nameList, type Run } from "./finished-run";
import { gapLines, notExercised } from "./not-exercised";
import { RunLog, startAfresh } from "./run-log";
import { SimulatorServer } from "./simulator-server";

export interface TrialOptions extends CheckFlags {
  call?: string[];
  steps: number;
  fill?: number;
  seed: string;
  account: Account;
  port?: number;
  out?: string;
  url?: string;
  tag?: string[];
}

const GRACE_MS = 1000;

/** Serves while the command runs or, without one, until Ctrl-C. */
async function serve(
  simulator: SimulatorServer,
  command: string[],
  { port = 0, json = false }: TrialOptions,
): Promise<Ending | null> {
  const http = await listen("127.0.0.1", port);
  http.open((request, response) => simulator.handle(request, response));
  try {
    if (command.length > 0) return await runAgent(command, http.origin, json);
    const stopped = once(stopSignal(ENDING_SIGNALS), "abort");
    const invitation = `Simulating the API until Ctrl-C. Run your agent with:\n  ANTHROPIC_BASE_URL=${http.origin} ANTHROPIC_API_KEY=${DUMMY_KEY}`;
    console[json ? "error" : "log"](invitation);
    await stopped;
    return null;
  } finally {
    await http.drain(GRACE_MS);
  }
}

function standInLines({ replaced, target }: StandIn, models: ModelTable): string[] {
  if (replaced.size === 0) return [];
  const reason = target === null ? ", which is not known to run the check" : "";
  const older = [...replaced].filter((model) => !rulesOf(models, model).systemMessages);
  return [
    `${target ?? DEFAULT_MODEL} answered in place of ${nameList([...replaced])}${reason}.`,
    ...(older.length > 0
      ? [`System-role messages get a 400 from ${nameList(older)}: ship a fix that uses them together with the new model.`]
      : []),
  ];
}

/** Prints the result, and says whether the run passed. */
async function tell(run: Run, standIn: StandIn, settings: CheckSettings): Promise<boolean> {
  const { outcome, ending, unserved } = run;
  const failures = failureLines(run, settings);
  const passed = failures.length === 0;
  const gaps = notExercised(run);
  const closing = outcome.survey.mask.answer([
    [...standInLines(standIn, settings.models), ...unserved.map((call) => `Not served: ${call}`)],
    // They limit an all-clear, and add nothing to a fault.
    passed ? gapLines(gaps) : [],
    passed ? [`Passed: ${ending ? "the command succeeded, and " : ""}no finding fails the run.`] : failures,
  ]);
  if (settings.json) await printOutcomeJson(outcome, { test: { passed, command: ending, failures, notExercised: gaps } });
  if (settings.json) console.error(paragraphText(closing));
  else
    console.log(
      `\n${outcome.log.requests.length > 0 ? checkText(outcome, ...closing) : paragraphText([doubtLines(outcome.report.doubts), ...closing])}`,
    );
  return passed;
}

export async function runTrial(command: string[], options: TrialOptions): Promise<void> {
  const { call: calls = [], steps, fill = 0, seed, account, out, url, tag: tags = [] } = options;
  const settings = await settingsOf(options, out === undefined ? [] : [out]);
  const dashboard = url === undefined ? null : new Dashboard(baseAddress("--url", url), [], settings.json);
  if (out !== undefined) await startAfresh(out);
  const log = new RunLog(out, tags);
  try {
    const behaviour = { calls, steps, fill, seed, account };
    const simulator = new SimulatorServer({
      ...settings,
      ...behaviour,
      onCall: (call) => log.add(call),
      onTurnedAway: () => log.markTurnedAway(),
    });
    const ending = await serve(simulator, command, options);
    const outcome = checkLog(await log.read(), settings);
    const run = { outcome, behaviour, coverage: simulator.model.coverage, ending, unserved: [...simulator.unserved] };
    process.exitCode = (await tell(run, simulator.standIn, settings)) ? 0 : 1;
    if (outcome.log.requests.length === 0) return;
    await writeHtmlIfAsked(outcome, settings);
    if (dashboard) await retried(() => dashboard.uploadInputs([log.input]), null);
  } finally {
    log.close();
  }
}
