import * as fs from "node:fs";
import { basename } from "node:path";
import { UPLOAD_PACE } from "@/lib/capture/dashboard-uploader";
import { LogFile } from "@/lib/capture/log-file";
import { toMarks } from "@/lib/capture/lost-calls";
import { Backlog, type BacklogListener, within } from "@/lib/capture/upload-queue";
import { type CapturedCall, readCapturedCall } from "@/lib/import/captured-call";
import { logLines } from "@/lib/import/write-log";
import { LimitError, type Limits, limitsFromEnv } from "@/lib/log/limits";
import { describeFailure } from "@/lib/server/errors";
import { listen } from "../shared/http-server";
import { ENDING_SIGNALS, stopSignal } from "../shared/stop-signal";
import { warn, warnOnce } from "../shared/terminal";
import { Dashboard } from "../upload/dashboard";
import { MismatchReports } from "./mismatch-reports";
import { proxy } from "./proxy";

interface RecorderSettings {
  upstream: URL;
  port: number;
  out: string;
  url: URL | null;
  tags: string[];
  reportMismatches: boolean;
}

const GRACE_MS = 3000;
const MARKS_GRACE_MS = 1000;
const MAX_WAITING_CHARACTERS = 128 * 1024 * 1024;

const LISTENER: BacklogListener = {
  onDrop: (_, reason) => warnOnce(`Calls go through, but ${reason} They are left out.`),
  onDelay: (reason) => warnOnce(`Calls go through, but ${reason}`),
};

/** Null where the call cannot be logged. */
function linesOf(call: CapturedCall, limits: Limits): string[] | null {
  try {
    const log = readCapturedCall(call, limits);
    for (const { message } of log.problems) warnOnce(message);
    return [...logLines(log)];
  } catch (error) {
    warnOnce(`A call was not logged. ${error instanceof LimitError ? error.message : describeFailure(error)}`);
    return null;
  }
}

/** Resolves with the exit status. A fault of our own stops the proxy as a signal does, so that the calls under way are logged. */
function waitForStop(): Promise<number> {
  return new Promise((resolve) => {
    stopSignal(ENDING_SIGNALS).addEventListener("abort", () => resolve(0));
    process.on("uncaughtException", (error) => {
      warn(`Recording stops after an unexpected error. ${describeFailure(error)}`);
      resolve(2);
    });
  });
}

/** If the last calls do not get through in time, the much smaller marks that say so still may. */
async function finishUploads(uploads: Backlog): Promise<void> {
  if (await uploads.flush(GRACE_MS)) return;
  warn("The last calls did not reach the dashboard. Send the log with `prefixscope upload`.");
  const marks = toMarks(uploads.takeAll());
  await within(MARKS_GRACE_MS, uploads.destination.deliver(marks)).catch(() => {});
}

/** Runs until Ctrl-C or another signal that ends a program. */
export async function record({ upstream, port, out, url, tags, reportMismatches }: RecorderSettings): Promise<void> {
  const limits = limitsFromEnv();
  const dashboard = url && new Dashboard(url, tags);
  const file = new LogFile(out, fs, LISTENER.onDrop);
  const uploads =
    dashboard &&
    new Backlog(
      { name: "the dashboard", ...UPLOAD_PACE, deliver: (lines) => dashboard.uploadLines(basename(out), lines) },
      MAX_WAITING_CHARACTERS,
      LISTENER,
    );
  const logs = uploads ? [file, uploads] : [file];
  const onLoss = (): void => {
    for (const log of logs) log.markLoss("");
  };
  const onCall = (call: CapturedCall): void => {
    const lines = linesOf({ ...call, tags }, limits);
    if (!lines) onLoss();
    for (const line of lines ?? []) for (const log of logs) log.add(line);
  };
  const http = await listen("127.0.0.1", port);
  try {
    file.create();
  } catch (error) {
    warn(`Cannot write to ${out} (${(error as NodeJS.ErrnoException).code}). Check --out.`);
  }
  // How long a model may think in silence is for the client to say.
  http.server.setTimeout(0);
  const reports = reportMismatches ? new MismatchReports(limits) : null;
  http.open((request, response) => proxy(request, response, { upstream, reports, maxBytes: limits.recordBytes, onCall, onLoss }));
  const stopped = waitForStop();
  console.log(`Recording calls to ${out}. Run your agent with:\n  ANTHROPIC_BASE_URL=${http.origin}`);
  const status = await stopped;
  await http.drain(GRACE_MS);
  file.writeMarks();
  if (uploads) await finishUploads(uploads);
  process.exit(status);
}
