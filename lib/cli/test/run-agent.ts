import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Behaviour } from "@/lib/simulator/scripted-model";
import { checkLog } from "../check/checked-log";
import type { CheckSettings } from "../check/options";
import { listenForStop, STOP_OR_QUIT_SIGNALS } from "../shared/stop-signal";
import { CallOrigins } from "./call-origins";
import { AgentClock, CLOCK_STEP_MS } from "./clock/agent-clock";
import { ClockWatch } from "./clock/clock-watch";
import type { FinishedTestRun } from "./finished-run";
import { PROCESS_HEADER, RUN_FILES } from "./hooks/contract";
import { ResumeWatch } from "./resume-watch";
import type { RunLog } from "./run-log";
import type { TestRunOptions } from "./run-options";
import { DUMMY_KEY } from "./seal/agent-environment";
import { HostRules } from "./seal/host-rules";
import { runSealed } from "./seal/run-sealed";
import { SimulatorServer } from "./simulator-server";

/** Runs the agent once against a fresh simulator, and collects what there is to know about the run. */

export interface AgentRunPlan {
  /** If empty, the simulator serves until Ctrl-C. */
  command: string[];
  options: TestRunOptions;
  settings: CheckSettings;
  behaviour: Behaviour;
  log: RunLog;
}

/** How long requests that are still open at the end of the run get to finish. */
const DRAIN_MS = 1000;

async function serveUntilStopped(origin: string, isJson: boolean): Promise<{ exit: null; refusedHosts: string[] }> {
  const stopped = once(listenForStop(STOP_OR_QUIT_SIGNALS), "abort");
  const print = isJson ? console.error : console.log;
  print(`Simulating the API until Ctrl-C. Run your agent with:\n  ANTHROPIC_BASE_URL=${origin} ANTHROPIC_API_KEY=${DUMMY_KEY}`);
  print("An agent that you start yourself keeps the real time, and nothing stops its calls to other addresses.");
  await stopped;
  return { exit: null, refusedHosts: [] };
}

async function runInFolder(
  { command, options, settings, behaviour, log }: AgentRunPlan,
  folder: string,
): Promise<FinishedTestRun> {
  const hasCommand = command.length > 0;
  const hosts = new HostRules(options.intercept ?? [], options.letThrough ?? [], process.env);
  const clock = hasCommand && !options.realClock ? new AgentClock(join(folder, RUN_FILES.clock)) : null;
  const clockWatch = new ClockWatch(clock);
  const resumeWatch = new ResumeWatch();
  const origins = new CallOrigins(join(folder, RUN_FILES.calls));
  const simulator = new SimulatorServer({
    ...settings,
    ...behaviour,
    account: options.account,
    isProviderHost: (hostHeader) => hosts.isProviderHeader(hostHeader),
    onUnservedCall: () => log.countUnservedCall(),
    onCall(call, { request, reply }) {
      log.add(call);
      origins.observe(call);
      const processId = call.headers?.get(PROCESS_HEADER);
      clockWatch.observe(request, processId !== undefined);
      if (reply && processId) resumeWatch.observe(request, reply, processId);
      if (reply) clock?.advanceAfter(request, reply);
    },
  });

  const http = await simulator.listen(options.port ?? 0);
  const isJson = settings.json ?? false;
  const clockStepMs = clock && CLOCK_STEP_MS;
  const running = hasCommand
    ? runSealed(command, { simulator: http, hosts, folder, clockStepMs, output: isJson ? "stderr" : "stdout" })
    : serveUntilStopped(http.origin, isJson);
  const { exit, refusedHosts } = await running.finally(() => http.drain(DRAIN_MS));
  // A refused call is missing from the log, so the log must not read as healthy later.
  for (const _ of refusedHosts) log.countUnservedCall();
  const logged = await log.read();

  return {
    options,
    checked: await checkLog(logged, settings, ({ index }) => origins.find(logged, index)),
    behaviour,
    coverage: simulator.model.coverage,
    standIn: simulator.standIn,
    exit,
    unservedRequests: [...simulator.unservedRequests],
    refusedHosts,
    clock: clockWatch.evidence,
    hasResumed: resumeWatch.hasResumed,
    shorterLoop: exit && !exit.signal ? simulator.model.findShorterLoop(exit.exitCode !== 0) : null,
  };
}

export async function runAgent(plan: AgentRunPlan): Promise<FinishedTestRun> {
  const folder = mkdtempSync(join(tmpdir(), "prefixscope-hooks-"));
  try {
    return await runInFolder(plan, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
