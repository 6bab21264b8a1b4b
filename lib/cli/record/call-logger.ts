import * as fs from "node:fs";
import { basename } from "node:path";
import { LogFile } from "@/lib/capture/log-file";
import { toGapLines } from "@/lib/capture/lost-calls";
import { waitAtMost } from "@/lib/capture/runtime";
import { LogUploadQueue, MB } from "@/lib/capture/upload-queue";
import { isGapLine } from "@/lib/log/gaps";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { openRequest } from "../shared/open-request";
import { warn, warnOnce } from "../shared/terminal";
import type { Dashboard } from "../upload/dashboard";
import { CallKeeper } from "./call-keeper";
import { MismatchReports } from "./mismatch-reports";
import type { ProxySettings } from "./proxy";

export interface CallLoggerSettings {
  out: string;
  dashboard: Dashboard | null;
  tags: string[];
  reportMismatches: boolean;
}

/** When recording stops, open calls get this long to end, and then the upload queue gets as long again. */
export const STOP_GRACE_MS = 3000;
const GAP_LINES_GRACE_MS = 1000;
const MAX_QUEUE_CHARACTERS = 128 * MB;

function createUploadQueue(dashboard: Dashboard, out: string): LogUploadQueue {
  const advice = `Send them later with \`prefixscope upload ${out}\`.`;
  return new LogUploadQueue({
    maxCharacters: MAX_QUEUE_CHARACTERS,
    upload: (lines) => dashboard.uploadLines(basename(out), lines),
    onDrop: (_calls, reason) => warnOnce(`${reason} API calls still go through, but some do not reach the dashboard. ${advice}`),
    onRetry: (reason) => warnOnce(`${reason} API calls still go through, and the upload will be retried.`),
  });
}

/** Sends the lines for the calls that a proxy has copied to the log file, to the dashboard and to `onLine`. */
export class CallLogger {
  readonly keeper: CallKeeper;
  private readonly limits = readLimitsFromEnv();
  private readonly file: LogFile;
  private readonly queue: LogUploadQueue | null;

  constructor(
    private readonly settings: CallLoggerSettings,
    private readonly onLine: (line: string) => void = () => {},
  ) {
    const { out, dashboard } = settings;
    this.file = new LogFile(out, fs, (reason) => warnOnce(`${reason} API calls still go through, but the file will lack some.`));
    this.keeper = new CallKeeper(settings, this.limits, (line) => this.addLine(line));
    this.queue = dashboard && createUploadQueue(dashboard, out);
  }

  /** Creates the log file if it is missing. Returns what to tell the user if it cannot be written, and otherwise null. */
  createFile(): string | null {
    try {
      this.file.create();
      return null;
    } catch (error) {
      return `Cannot write to ${this.settings.out} (${(error as NodeJS.ErrnoException).code}). Check --out.`;
    }
  }

  /** Returns the settings for a proxy that connects straight to its upstream, and whose calls go to this logger. */
  createProxySettings(upstream: URL): ProxySettings {
    return {
      upstream,
      openRequest: (path, options) => openRequest(upstream, path, options),
      mismatchReports: this.settings.reportMismatches ? new MismatchReports(this.limits) : null,
      maxBodyBytes: this.limits.recordBytes,
      onCall: (call) => this.keeper.add(call),
      onWebSocketModel: (model) => this.keeper.addWebSocketModel(upstream.href, model),
    };
  }

  /** Writes and uploads what is still waiting. */
  async finish(): Promise<void> {
    const { queue } = this;
    const { dashboard, out } = this.settings;
    this.file.writeGapLines();
    if (!queue || !dashboard || (await queue.flush(STOP_GRACE_MS))) return;
    warn(`The last calls did not reach the dashboard. Send them with \`prefixscope upload ${out}\`.`);
    // Gap lines are much smaller than the calls, so they may still get through.
    const gapLines = toGapLines(queue.takeAll());
    await waitAtMost(GAP_LINES_GRACE_MS, dashboard.uploadLines(basename(out), gapLines)).catch(() => {});
  }

  private addLine(line: string): void {
    if (isGapLine(line)) {
      this.file.addGap(line);
      this.queue?.addGap(line);
    } else {
      this.file.add(line);
      this.queue?.add(line);
    }
    this.onLine(line);
  }
}
