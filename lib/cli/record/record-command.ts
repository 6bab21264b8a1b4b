import { formatCount } from "@/lib/base/words";
import { describeFailure } from "@/lib/server/errors";
import { checkLog, writeHtmlIfAsked } from "../check/checked-log";
import { type CheckFlags, resolveCheckSettings } from "../check/options";
import { publishRun } from "../check/pull-request/publish";
import { prepareSarifFile } from "../check/pull-request/sarif-file";
import { suggestSituations } from "../check/text-report";
import { type CommandExit, runUserCommand } from "../shared/run-command";
import { STOP_OR_QUIT_SIGNALS } from "../shared/stop-signal";
import { toSafeLine, warn } from "../shared/terminal";
import { findFileSettings } from "./agent-settings";
import { VERTEX } from "./assumed-upstreams";
import { CallLogger, type CallLoggerSettings } from "./call-logger";
import { describeProxyInFile, exemptLoopback } from "./company-network";
import { planRecording, type RecordingPlan } from "./recording-plan";
import { RouteServers } from "./route-servers";
import { RunCopy } from "./run-copy";
import { printRecordedRun } from "./run-report";

/**
 * `record -- COMMAND`. It works out where the command's calls would go (`recording-plan.ts`), runs the command behind a proxy for
 * each such address (`route-servers.ts`), and then prints what `check` would for the calls of this run (`run-report.ts`).
 */

interface CommandRecording {
  command: string[];
  upstream: URL | null;
  port: number;
  logging: CallLoggerSettings;
  checkFlags: CheckFlags;
}

function announcePlan({ routes, notRecorded, replaced }: RecordingPlan, out: string): void {
  // Vertex has a route in every run, and would only puzzle the many who do not use it.
  const lines = routes
    .filter(({ upstream }) => upstream !== VERTEX)
    .map(({ upstream, addresses }) => {
      const name = typeof upstream === "string" ? upstream : upstream.name;
      return `  ${[...addresses.keys()].join(", ")}: forwarded to ${name}`;
    });
  console.error([`Recording calls to ${out}.`, ...lines].map(toSafeLine).join("\n"));
  for (const name of replaced) warn(`${name} names another address, but --upstream wins, and gets the calls and their key.`);
  for (const note of notRecorded) warn(`Not recorded: ${note}`);
}

/** Runs the command, and logs its last calls. No signal or error of ours ends this process before that is done. */
async function runWithProxies(run: () => Promise<CommandExit>, servers: RouteServers, logger: CallLogger): Promise<CommandExit> {
  const ignoreSignal = (): void => {};
  const noteError = (error: Error): void => {
    logger.keeper.lose(`A call may be missing from the log after an unexpected error. ${describeFailure(error)}`);
  };
  for (const signal of STOP_OR_QUIT_SIGNALS) process.on(signal, ignoreSignal);
  process.on("uncaughtException", noteError);
  try {
    return await run();
  } finally {
    await servers.stop();
    await logger.finish();
    for (const signal of STOP_OR_QUIT_SIGNALS) process.off(signal, ignoreSignal);
    process.off("uncaughtException", noteError);
  }
}

/** The notes themselves name a company's own hosts, which a job summary should not. */
function countNotRecorded({ length }: string[]): string[] {
  return length > 0 ? [`Not recorded: any calls by ${formatCount(length, "route")}, which the command's output names.`] : [];
}

/** Exits once all output is written. An upload that is waiting for its next retry would otherwise keep the process alive. */
async function exitAfterOutput(status: number): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
  process.exit(status);
}

export async function recordCommand({ command, upstream, port, logging, checkFlags }: CommandRecording): Promise<void> {
  const { env } = process;
  const settings = await resolveCheckSettings(checkFlags, [logging.out]);
  await prepareSarifFile(settings, [logging.out]);
  const fileSettings = findFileSettings(command, process.cwd(), env);
  const plan = planRecording({ env, fileSettings, upstream });
  const copy = new RunCopy(logging.out);
  const logger = new CallLogger(logging, (line) => copy.add(line));
  const servers = new RouteServers(logger, env);

  const run = async (): Promise<CommandExit> => {
    await servers.start(plan.routes, port);
    const fileFault = logger.createFile();
    if (fileFault) throw new Error(toSafeLine(fileFault));
    copy.markStart();
    announcePlan(plan, logging.out);
    const proxyWarning = describeProxyInFile(env, fileSettings);
    if (proxyWarning) warn(proxyWarning);
    const commandEnv = { ...env, ...servers.variables, ...exemptLoopback(env, fileSettings) };
    return runUserCommand(command, commandEnv, settings.json ? "stderr" : "stdout");
  };
  const exit = await runWithProxies(run, servers, logger);
  console.error(logger.keeper.summarise());

  let status = 2;
  try {
    const checked = await checkLog(await copy.read(), settings);
    const { notRecorded } = plan;
    const runStatus = await printRecordedRun({ checked, exit, refusals: [...servers.refusals], notRecorded }, settings);
    const notCovered = [...countNotRecorded(notRecorded), ...suggestSituations(checked.survey.report)];
    await publishRun(checked, settings, { name: "record", passed: runStatus === 0, agent: { command, exit }, notCovered });
    if (checked.log.requests.length > 0) await writeHtmlIfAsked(checked, settings);
    status = runStatus;
  } catch (error) {
    warn((error as Error).message);
  }
  await exitAfterOutput(status);
}
