import { countCalls, LostCalls } from "./lost-calls";
import { Backoff, RetryableError, UploadTimeoutError } from "./retry";
import { Heartbeat, type Timer, unref, waitUntil } from "./runtime";

/**
 * The queue of log lines that the wrapper and `record` send to a dashboard in the background.
 *
 * Problem: a dashboard can be slow or down for hours, and the agent's API calls must neither wait for it nor run out of memory.
 * So lines are sent in batches, retried with backoff, and dropped when the queue is full.
 *
 * Example: the dashboard answers 503 and the queue has room for two calls. Calls 1 and 2 wait, and call 3 is dropped. When the
 * dashboard is back it gets 1 and 2, and then a gap line for 3, so that it does not report an incomplete session as healthy.
 *
 * Invariants: lines are sent in order, one live upload at a time. A line leaves the queue only when it is stored, or when a gap
 * line takes its place (`lost-calls.ts`).
 *
 * The queue has no delivery loop, because Cloudflare Workers would cancel the loop together with the request that started it
 * (`runtime.ts`). Instead its state is plain data, and every event calls `startUploadIfDue`: a new line, each poll of a flush, and
 * the end of an upload. A timer covers the time between events.
 */

export const MB = 1024 * 1024;
/** How long a line waits for more lines to join its batch, unless it is flushed. */
const BATCH_DELAY_MS = 250;
/** A batch is larger only if a single line is. */
const MAX_BATCH_CHARACTERS = 8 * MB;
const MAX_BACKOFF_MS = 15_000;

export interface UploadQueueSettings {
  maxCharacters: number;
  /** Sends one batch. A `RetryableError` keeps the batch in the queue, and any other error drops it. */
  upload(lines: string[]): Promise<void>;
  /** `reason` is a whole sentence, here and in `onRetry`. */
  onDrop(calls: number, reason: string): void;
  onRetry(reason: string): void;
  /** Called when an upload has ended and no line waits. */
  onIdle?(): void;
}

interface ScheduledUpload {
  at: number;
  timer: Timer;
}

export class LogUploadQueue {
  /** Whether the latest upload got no answer in time. If so, another is likely to hang too. */
  hasTimedOut = false;
  /** Includes the batch that is being uploaded. */
  private readonly lines: string[] = [];
  private characters = 0;
  /** How many lines have ever left the queue, stored or dropped. */
  private removedLines = 0;
  private readonly lostCalls = new LostCalls();
  private runningUpload: Heartbeat | null = null;
  private scheduledUpload: ScheduledUpload | null = null;
  /** Null unless the latest upload failed with a retryable error. */
  private backoff: Backoff | null = null;

  constructor(private readonly settings: UploadQueueSettings) {}

  get waitingCalls(): number {
    return countCalls(this.lines);
  }

  get isEmpty(): boolean {
    return this.lines.length === 0 && this.lostCalls.isEmpty;
  }

  /** A full queue drops the new line and not the oldest, since the start of a conversation can be analysed without its end. */
  add(line: string): void {
    const { maxCharacters } = this.settings;
    if (this.characters + line.length > maxCharacters) {
      const fault = line.length > maxCharacters ? "A call is larger than the whole upload queue" : "The upload queue is full";
      this.settings.onDrop(1, `${fault} (${maxCharacters / MB} MB).`);
      this.addGap(line);
      return;
    }
    if (this.lines.length === 0) this.enqueueGapLines();
    this.enqueue(line);
    this.startUploadIfDue();
  }

  /** Tells the dashboard that a call is missing. `callText` is whatever text of the call is available. */
  addGap(callText: string): void {
    this.lostCalls.add(callText);
    if (this.lines.length === 0) this.enqueueGapLines();
    this.startUploadIfDue();
  }

  /** Waits until the lines added so far are stored or dropped, for `ms` at most. Returns whether they were. */
  async flush(ms: number): Promise<boolean> {
    this.enqueueGapLines();
    this.backoff?.skipDelay();
    const target = this.removedLines + this.lines.length;
    return waitUntil(ms, () => {
      if (this.removedLines < target) this.startUploadIfDue(true);
      return this.removedLines >= target;
    });
  }

  /** Empties the queue for a process that is about to exit. Returns every line that is not known to be stored. */
  takeAll(): string[] {
    this.enqueueGapLines();
    this.runningUpload = null;
    return this.dequeue(this.lines.length);
  }

  private enqueueGapLines(): void {
    for (const line of this.lostCalls.takeGapLines()) this.enqueue(line);
  }

  private enqueue(line: string): void {
    this.lines.push(line);
    this.characters += line.length;
  }

  private dequeue(count: number): string[] {
    const removed = this.lines.splice(0, count);
    for (const line of removed) this.characters -= line.length;
    this.removedLines += count;
    return removed;
  }

  /** Starts the next upload if it is due, or else makes sure that a timer is set for it. */
  private startUploadIfDue(isFlushing = false): void {
    if (this.lines.length === 0 || this.runningUpload?.isAlive) return;
    const now = Date.now();
    const dueAt = this.findDueTime(now, isFlushing);
    if (dueAt <= now) void this.uploadBatch();
    else this.scheduledUpload ??= this.scheduleUpload(dueAt, now);
  }

  private findDueTime(now: number, isFlushing: boolean): number {
    if (this.backoff) return this.backoff.retryAt;
    // A quarter of the queue counts as a full batch too, so that the batch delay is never what fills a small queue.
    const isBatchFull = this.characters >= Math.min(MAX_BATCH_CHARACTERS, this.settings.maxCharacters / 4);
    if (isFlushing || isBatchFull) return now;
    return this.scheduledUpload?.at ?? now + BATCH_DELAY_MS;
  }

  private scheduleUpload(at: number, now: number): ScheduledUpload {
    const timer = setTimeout(() => {
      if (this.scheduledUpload === scheduled && this.lines.length > 0) void this.uploadBatch();
    }, at - now);
    const scheduled = { at, timer };
    // A process that has nothing else to do stays alive for the batch delay, but not for a retry.
    if (this.backoff) unref(timer);
    return scheduled;
  }

  private peekBatch(): string[] {
    const batch: string[] = [];
    let characters = 0;
    for (const line of this.lines) {
      characters += line.length;
      if (batch.length > 0 && characters > MAX_BATCH_CHARACTERS) break;
      batch.push(line);
    }
    return batch;
  }

  private async uploadBatch(): Promise<void> {
    // On Workers the timer may belong to another request, which rules out `clearTimeout`. The timer will find that it is stale.
    if (this.scheduledUpload) unref(this.scheduledUpload.timer);
    this.scheduledUpload = null;
    const heartbeat = new Heartbeat();
    this.runningUpload = heartbeat;
    const batch = this.peekBatch();
    const error = await this.settings.upload(batch).catch((failure: Error) => failure);
    heartbeat.stop();
    // The lines have passed to `takeAll`, or to a newer upload that took this one for cancelled.
    if (this.runningUpload !== heartbeat) return;
    this.runningUpload = null;
    this.hasTimedOut = error instanceof UploadTimeoutError;
    if (error instanceof RetryableError) this.backOff(error);
    else this.finishBatch(batch, error ?? null);
    if (this.lines.length === 0) this.settings.onIdle?.();
    this.startUploadIfDue();
  }

  private backOff(error: RetryableError): void {
    this.backoff ??= new Backoff(MAX_BACKOFF_MS);
    this.backoff.recordFailure(error);
    this.settings.onRetry(error.message);
  }

  private finishBatch(batch: string[], refusal: Error | null): void {
    this.backoff = null;
    this.dequeue(batch.length);
    if (!refusal) {
      this.enqueueGapLines();
      return;
    }
    // These gap lines wait for the next call or flush. A dashboard that has just answered 401 would refuse them too.
    for (const line of batch) this.lostCalls.add(line);
    const calls = countCalls(batch);
    if (calls > 0) this.settings.onDrop(calls, refusal.message);
  }
}
