import * as fs from "node:fs";
import { basename } from "node:path";
import { LogFile } from "@/lib/capture/log-file";
import { toGapLines } from "@/lib/capture/lost-calls";
import { waitAtMost } from "@/lib/capture/runtime";
import { LogUploadQueue, MB } from "@/lib/capture/upload-queue";
import { type CapturedCall, readCapturedCall } from "@/lib/import/captured-call";
import { writeLogLines } from "@/lib/import/write-log";
import { LimitError, type Limits, readLimitsFromEnv } from "@/lib/log/limits";
import { describeFailure } from "@/lib/server/errors";
import { listen } from "../shared/http-server";
import { listenForStop, STOP_OR_QUIT_SIGNALS } from "../shared/stop-signal";
import { warn, warnOnce } from "../shared/terminal";
import { Dashboard } from "../upload/dashboard";
import { MismatchReports } from "./mismatch-reports";
import { type ProxySettings, proxyRequest } from "./proxy";

/** The `record` command: runs the proxy, and sends each call that it copies to the log file and the upload queue. */

interface RecorderSettings {
  upstream: URL;
  port: number;
  out: string;
  dashboardUrl: URL | null;
  tags: string[];
  reportMismatches: boolean;
}

/** After Ctrl-C, open calls get this long to end, and then the upload queue gets as long again. */
const STOP_GRACE_MS = 3000;
const GAP_LINES_GRACE_MS = 1000;
const MAX_QUEUE_CHARACTERS = 128 * MB;

/** Returns the call in our log format, without credentials, or null if it cannot be logged. */
function toLogLines(call: CapturedCall, limits: Limits): string[] | null {
  try {
    const log = readCapturedCall(call, limits);
    for (const { message } of log.problems) warnOnce(message);
    return [...writeLogLines(log)];
  } catch (error) {
    warnOnce(`A call was not logged. ${error instanceof LimitError ? error.message : describeFailure(error)}`);
    return null;
  }
}

/** Resolves with the exit status. An uncaught error stops the proxy in the same way as a signal, so that open calls are logged. */
function waitForStop(): Promise<number> {
  return new Promise((resolve) => {
    listenForStop(STOP_OR_QUIT_SIGNALS).addEventListener("abort", () => resolve(0));
    process.on("uncaughtException", (error) => {
      warn(`Recording stops after an unexpected error. ${describeFailure(error)}`);
      resolve(2);
    });
  });
}

function createUploadQueue(dashboard: Dashboard, out: string): LogUploadQueue {
  const advice = `Send them later with \`prefixscope upload ${out}\`.`;
  return new LogUploadQueue({
    maxCharacters: MAX_QUEUE_CHARACTERS,
    upload: (lines) => dashboard.uploadLines(basename(out), lines),
    onDrop: (_calls, reason) => warnOnce(`${reason} API calls still go through, but some do not reach the dashboard. ${advice}`),
    onRetry: (reason) => warnOnce(`${reason} API calls still go through, and the upload will be retried.`),
  });
}

async function finishUploads(queue: LogUploadQueue, dashboard: Dashboard, out: string): Promise<void> {
  if (await queue.flush(STOP_GRACE_MS)) return;
  warn(`The last calls did not reach the dashboard. Send them with \`prefixscope upload ${out}\`.`);
  // Gap lines are much smaller than the calls, so they may still get through.
  const gapLines = toGapLines(queue.takeAll());
  await waitAtMost(GAP_LINES_GRACE_MS, dashboard.uploadLines(basename(out), gapLines)).catch(() => {});
}

/** Runs until Ctrl-C or a similar signal, and then exits the process. */
export async function record({ upstream, port, out, dashboardUrl, tags, reportMismatches }: RecorderSettings): Promise<void> {
  const limits = readLimitsFromEnv();
  const file = new LogFile(out, fs, (reason) => warnOnce(`${reason} API calls still go through, but the file will lack some.`));
  const dashboard = dashboardUrl && new Dashboard(dashboardUrl, tags);
  const queue = dashboard && createUploadQueue(dashboard, out);
  const onLostCall = (): void => {
    file.addGap("");
    queue?.addGap("");
  };
  const onCall = (call: CapturedCall): void => {
    const lines = toLogLines({ ...call, tags }, limits);
    if (!lines) onLostCall();
    for (const line of lines ?? []) {
      file.add(line);
      queue?.add(line);
    }
  };

  const http = await listen("127.0.0.1", port);
  try {
    file.create();
  } catch (error) {
    warn(`Cannot write to ${out} (${(error as NodeJS.ErrnoException).code}). Check --out.`);
  }
  // A model may think for a long time without sending a byte. Any timeout is the client's choice.
  http.server.setTimeout(0);
  const mismatchReports = reportMismatches ? new MismatchReports(limits) : null;
  const settings: ProxySettings = { upstream, mismatchReports, maxBodyBytes: limits.recordBytes, onCall, onLostCall };
  http.open((request, response) => proxyRequest(request, response, settings));
  const stopped = waitForStop();
  console.log(`Recording calls to ${out}. Run your agent with:\n  ANTHROPIC_BASE_URL=${http.origin}`);

  const exitStatus = await stopped;
  await http.drain(STOP_GRACE_MS);
  file.writeGapLines();
  if (queue && dashboard) await finishUploads(queue, dashboard, out);
  process.exit(exitStatus);
}
