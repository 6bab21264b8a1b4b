import type { DashboardDestination } from "./dashboard-uploader";
import { LogFile, type NodeFs } from "./log-file";
import { countCalls, toMarks } from "./lost-calls";
import { findNodeModule, importNodeModule } from "./node-process";
import { type CallLog, OpenCall } from "./open-call";
import { setExitTask } from "./process-exit";
import type { SentCall } from "./sent-call";
import { waitUntil } from "./timers";
import { Backlog, MB } from "./upload-queue";
import type { Warnings } from "./warnings";

interface WrapperSettings {
  file: string | undefined;
  dashboard: DashboardDestination | null;
  tags: string[];
  maxQueueMb: number | undefined;
}

const QUEUE_MB = 32;
/** By default an import refuses a file that has a larger line. */
const LARGEST_CALL_MB = 128;
/** The part of the wait at exit that is kept for the marks. */
const MARKS_AT_EXIT_MS = 1000;

/** The calls of one wrapper that are under way, and the file and dashboard that they go to. */
export class WrapperLog implements CallLog {
  readonly tags: string[];
  readonly maxBytes: number;
  /** Before Node 20.16 the file can be written only once this has resolved. */
  loading: Promise<void> | null = null;
  private file: LogFile | null = null;
  private readonly dashboard: DashboardDestination | null;
  private readonly uploads: Backlog | null;
  private readonly openCalls = new Set<OpenCall>();

  constructor(
    { file, dashboard, tags, maxQueueMb }: WrapperSettings,
    private readonly warnings: Warnings,
  ) {
    this.tags = tags;
    this.maxBytes = (maxQueueMb ?? (file ? LARGEST_CALL_MB : QUEUE_MB)) * MB;
    this.dashboard = dashboard;
    this.uploads =
      dashboard &&
      new Backlog(dashboard, (maxQueueMb ?? QUEUE_MB) * MB, {
        onDrop: (calls, reason) => warnings.countDrop(calls, reason),
        onDelay: (reason) => warnings.warnOnce(`calls are queued, because ${reason}`),
        onIdle: () => this.updateExitTask(),
      });
    if (file) this.openFile(file);
  }

  /** Calls that are under way or not yet delivered. */
  get waiting(): number {
    return this.openCalls.size + (this.uploads?.waiting ?? 0);
  }

  open(sent: SentCall, session: string | undefined): OpenCall {
    this.closeAbandonedCalls();
    const call = new OpenCall(sent, session, this);
    this.openCalls.add(call);
    this.updateExitTask();
    return call;
  }

  add(pieces: string[]): void {
    this.file?.add(...pieces);
    this.uploads?.add(pieces.join(""));
  }

  lose(reason: string, remains: string): void {
    this.file?.markLoss(remains);
    this.uploads?.markLoss(remains);
    this.updateExitTask();
    this.warnings.countDrop(1, reason);
  }

  warnOnce(message: string): void {
    this.warnings.warnOnce(message);
  }

  onClose(call: OpenCall): void {
    this.openCalls.delete(call);
    this.updateExitTask();
  }

  /** Returns whether the calls so far were delivered within `ms`. */
  async flush(ms: number): Promise<boolean> {
    const startedAt = Date.now();
    const calls = [...this.openCalls];
    // On Workers another request's call can stay open for longer than this request lives, so the ended calls go first.
    if (calls.length > 0) await this.flushEnded(ms);
    const remainingMs = (): number => ms - (Date.now() - startedAt);
    const haveEnded = await waitUntil(remainingMs(), () => {
      this.closeAbandonedCalls();
      return calls.every(({ isClosed }) => isClosed);
    });
    return (await this.flushEnded(remainingMs())) && haveEnded;
  }

  /** Like `flush`, but it does not wait for calls that are under way. */
  async flushEnded(ms: number): Promise<boolean> {
    this.file?.writeMarks();
    this.updateExitTask();
    return this.uploads?.flush(ms) ?? true;
  }

  private openFile(path: string): void {
    const open = (fs: NodeFs): void => {
      this.file = new LogFile(path, fs, (calls, reason) => this.warnings.countDrop(calls, reason));
    };
    const fs = findNodeModule<NodeFs>("fs");
    if (fs) open(fs);
    else
      this.loading = importNodeModule<NodeFs>("fs").then(open, () =>
        this.warnings.warn("nothing is written to `file`, because this runtime cannot load `node:fs`."),
      );
  }

  /** On Workers a call never ends if the request that made it ends first. */
  private closeAbandonedCalls(): void {
    for (const call of this.openCalls) if (call.isAbandoned) call.close();
  }

  private updateExitTask(): void {
    const hasWork = this.openCalls.size > 0 || Boolean(this.file?.owesMarks) || this.uploads?.isEmpty === false;
    setExitTask(this.finishAtExit, hasWork);
  }

  private readonly finishAtExit = (deadline: number): void => {
    for (const call of this.openCalls) call.close();
    this.file?.writeMarks();
    const { uploads, dashboard } = this;
    if (!uploads || !dashboard || uploads.isEmpty) return;
    const lines = uploads.takeAll();
    if (!uploads.isSilent) {
      if (dashboard.deliverAtExit(lines, deadline - MARKS_AT_EXIT_MS - Date.now())) return;
      // The much smaller marks may still get through.
      dashboard.deliverAtExit(toMarks(lines), deadline - Date.now());
    }
    const calls = countCalls(lines);
    if (calls > 0) this.warnings.countDrop(calls, `the process ended before they reached ${dashboard.name}.`);
  };
}
