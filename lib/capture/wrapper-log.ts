import { CallSorter, EARLIER_CALLS_LOST } from "./call-sorter";
import type { DashboardUploader } from "./dashboard-uploader";
import type { InterceptedRequest } from "./intercept";
import { LogFile, type NodeFs } from "./log-file";
import { countCalls, formatDroppedCalls, toGapLines } from "./lost-calls";
import { type CallLog, OpenCall } from "./open-call";
import { setExitTask } from "./process-exit";
import { findNodeModule, importNodeModule, waitUntil } from "./runtime";
import { LogUploadQueue, MB } from "./upload-queue";

/** Passes a wrapper's warnings to its `onWarning` option, without repeating them for every call. */
export class Warnings {
  /** The total since the start. A call that both the file and the dashboard failed to take counts twice. */
  droppedCalls = 0;
  private droppedAtLastWarning = 0;
  private readonly reported = new Set<string>();

  constructor(private readonly listener: (message: string) => void) {}

  warn(message: string): void {
    try {
      this.listener(`prefixscope/capture: ${message}`);
    } catch {
      // A listener that throws must not fail an API call.
    }
  }

  warnOnce(message: string): void {
    if (!this.reported.has(message)) this.warn(message);
    this.reported.add(message);
  }

  /** For calls of a kind that cannot be logged. Warns once for each kind. */
  countUnusable(calls: number, reason: string): void {
    this.droppedCalls += calls;
    this.warnOnce(`${reason} Each such call leaves a gap in the log.`);
  }

  /** For a file or a dashboard that fails. Warns at the first drop for each reason, and again whenever the total has doubled. */
  countDrop(calls: number, reason: string): void {
    this.droppedCalls += calls;
    const total = this.droppedCalls;
    if (this.reported.has(reason) && total < 2 * this.droppedAtLastWarning) return;
    this.reported.add(reason);
    this.droppedAtLastWarning = total;
    this.warn(`${reason} So far, ${total} ${total === 1 ? "call was" : "calls were"} dropped from the log.`);
  }
}

interface WrapperSettings {
  file: string | undefined;
  dashboard: DashboardUploader | null;
  tags: string[];
  maxQueueMb: number | undefined;
}

const DEFAULT_QUEUE_MB = 32;
/** The default of `PREFIXSCOPE_MAX_RECORD_MB`. An import would refuse a file that has a longer line. */
const MAX_LINE_MB = 128;
/** The last part of the wait at exit, which is reserved for sending gap lines if the calls themselves did not get through. */
const GAP_LINES_AT_EXIT_MS = 1000;

/** The state of one wrapper: its open calls, and the file and the upload queue that their log lines go to. */
export class WrapperLog implements CallLog {
  readonly tags: string[];
  readonly maxCallBytes: number;
  readonly sorter = new CallSorter((calls) => this.dropCall(EARLIER_CALLS_LOST, formatDroppedCalls(calls), calls));
  /** Before Node 20.16, `node:fs` loads asynchronously, and no call may be logged until this promise resolves. */
  fileReady: Promise<void> | null = null;
  private file: LogFile | null = null;
  private readonly dashboard: DashboardUploader | null;
  private readonly queue: LogUploadQueue | null;
  private readonly openCalls = new Set<OpenCall>();

  constructor(
    { file, dashboard, tags, maxQueueMb }: WrapperSettings,
    private readonly warnings: Warnings,
  ) {
    this.tags = tags;
    const defaultCallMb = file ? MAX_LINE_MB : DEFAULT_QUEUE_MB;
    this.maxCallBytes = (maxQueueMb ?? defaultCallMb) * MB;
    this.dashboard = dashboard;
    this.queue =
      dashboard &&
      new LogUploadQueue({
        maxCharacters: (maxQueueMb ?? DEFAULT_QUEUE_MB) * MB,
        upload: (lines) => dashboard.upload(lines),
        onDrop: (calls, reason) => warnings.countDrop(calls, reason),
        onRetry: (reason) => warnings.warnOnce(`${reason} The upload will be retried.`),
        onIdle: () => this.updateExitTask(),
      });
    if (file) this.openFile(file);
  }

  /** The calls that are still open or still in the upload queue. */
  get waitingCalls(): number {
    return this.openCalls.size + (this.queue?.waitingCalls ?? 0);
  }

  openCall(request: InterceptedRequest, readSession: () => string | undefined): OpenCall {
    this.closeAbandonedCalls();
    const call = new OpenCall(request, readSession, this);
    this.openCalls.add(call);
    this.updateExitTask();
    return call;
  }

  addLine(pieces: string[]): void {
    this.file?.add(...pieces);
    this.queue?.add(pieces.join(""));
  }

  dropCall(reason: string, callText: string, calls = 1): void {
    this.file?.addGap(callText);
    this.queue?.addGap(callText);
    this.updateExitTask();
    this.warnings.countUnusable(calls, reason);
  }

  warnOnce(message: string): void {
    this.warnings.warnOnce(message);
  }

  onClose(call: OpenCall): void {
    this.openCalls.delete(call);
    this.updateExitTask();
  }

  /** Waits until the calls made so far have ended and left the upload queue, for `ms` at most. Returns whether they have. */
  async flush(ms: number): Promise<boolean> {
    const startedAt = Date.now();
    const getRemainingMs = (): number => ms - (Date.now() - startedAt);
    const calls = [...this.openCalls];
    // On Workers, another request's call can stay open for longer than this request lives. So the ended calls are sent first.
    if (calls.length > 0) await this.flushEndedCalls(ms);
    const haveAllEnded = await waitUntil(getRemainingMs(), () => {
      this.closeAbandonedCalls();
      return calls.every((call) => call.isClosed);
    });
    const isFlushed = await this.flushEndedCalls(getRemainingMs());
    return isFlushed && haveAllEnded;
  }

  /** Like `flush`, but does not wait for open calls. */
  async flushEndedCalls(ms: number): Promise<boolean> {
    this.file?.writeGapLines();
    this.updateExitTask();
    return this.queue?.flush(ms) ?? true;
  }

  private openFile(path: string): void {
    const open = (fs: NodeFs): void => {
      this.file = new LogFile(path, fs, (reason) => this.warnings.countDrop(1, reason));
    };
    const warnNoFs = (): void =>
      this.warnings.warn("Nothing is written to `file`, because this runtime cannot load `node:fs`. Use the `url` option.");
    const fs = findNodeModule<NodeFs>("fs");
    if (fs) open(fs);
    else this.fileReady = importNodeModule<NodeFs>("fs").then(open, warnNoFs);
  }

  private closeAbandonedCalls(): void {
    for (const call of this.openCalls) if (call.isAbandoned) call.close();
  }

  private updateExitTask(): void {
    const hasWork = this.openCalls.size > 0 || this.file?.hasUnwrittenGaps === true || this.queue?.isEmpty === false;
    setExitTask(this.flushAtExit, hasWork);
  }

  private readonly flushAtExit = (deadline: number): void => {
    for (const call of this.openCalls) call.close();
    this.file?.writeGapLines();
    const { queue, dashboard } = this;
    if (!queue || !dashboard || queue.isEmpty) return;
    const lines = queue.takeAll();
    if (!queue.hasTimedOut) {
      if (dashboard.uploadAtExit(lines, deadline - GAP_LINES_AT_EXIT_MS - Date.now())) return;
      // Gap lines are much smaller than the calls, so they may still get through.
      dashboard.uploadAtExit(toGapLines(lines), deadline - Date.now());
    }
    const calls = countCalls(lines);
    if (calls > 0) this.warnings.countDrop(calls, `The process ended before the last calls reached ${dashboard.origin}.`);
  };
}
