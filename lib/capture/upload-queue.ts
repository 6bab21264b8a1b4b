import { countCalls, explainFault, LostCalls } from "./lost-calls";
import { Pulse } from "./runtime";
import { type Timer, unref, waitUntil } from "./timers";

/** Trying again may work. `afterMs` is the least wait that the other side asked for, if it named one. */
export class PassingFault extends Error {
  constructor(
    message: string,
    readonly afterMs: number | null = null,
  ) {
    super(message);
  }
}

/** The other side was given up on because it did not answer. */
export class SilenceFault extends PassingFault {}

/** Seconds, or a date. */
function retryAfterMs(header: string): number | null {
  if (/^\d+(?:\.\d+)?$/.test(header)) return Number(header) * 1000;
  const date = /[a-z]/i.test(header) ? Date.parse(header) : Number.NaN;
  return Number.isNaN(date) ? null : Math.max(0, date - Date.now());
}

/** The error for an upload that a dashboard answered with this status and `Retry-After`. */
export function uploadFault(status: number, message: string, retryAfter?: string | null): Error {
  return status >= 500 || status === 429 ? new PassingFault(message, retryAfterMs(retryAfter ?? "")) : new Error(message);
}

export interface Destination {
  name: string;
  /** How long a line waits for others to go with it, unless it is flushed. */
  gatherMs: number;
  /** The most that goes at once, but for a single line. */
  batchCharacters: number;
  deliver(lines: string[]): Promise<void>;
}

export interface BacklogListener {
  onDrop(calls: number, reason: string): void;
  onDelay(reason: string): void;
  /** An upload has ended, and no line waits. */
  onIdle?(): void;
}

export const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;
export const LONGEST_WAIT_MS = 5 * 60_000;
export const MB = 1024 * 1024;

/** Whether `work` ended within `ms`. */
export async function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise<boolean>((resolve) => (timer = setTimeout(() => resolve(false), Math.min(ms, 2 ** 31 - 1))));
  return Promise.race([work.then(() => true), timeout]).finally(() => clearTimeout(timer));
}

/**
 * Delivers lines in order and in the background. A destination that is slow or fails costs lines at worst, never a call.
 *
 * On Cloudflare Workers a timer or an upload ends without a word when the request that began it does, and a promise must not be
 * shared with another request. So there is no delivery loop to rely on. The queue is plain data, and every `add`, poll of a flush,
 * alarm and end of an upload looks at it and starts whatever is due. At most one live upload runs at a time.
 */
export class Backlog {
  /** The latest upload got no answer in time, so that waiting for another is likely in vain. */
  isSilent = false;
  private readonly lines: string[] = [];
  private characters = 0;
  /** How many lines have left the queue, delivered or dropped. */
  private departed = 0;
  private readonly losses = new LostCalls();
  private upload: Pulse | null = null;
  private alarm: { at: number; timer: Timer } | null = null;
  /** After a fault that may pass: the length of the backoff, when it ends, and when the destination's own `Retry-After` ends. */
  private retry: { backoffMs: number; at: number; allowedAt: number } | null = null;

  constructor(
    readonly destination: Destination,
    private readonly maxCharacters: number,
    private readonly listener: BacklogListener,
  ) {}

  get waiting(): number {
    return countCalls(this.lines);
  }

  get isEmpty(): boolean {
    return this.lines.length === 0 && this.losses.isEmpty;
  }

  /** Waits until the lines so far are delivered or dropped, however many come after them. Returns whether that took under `ms`. */
  async flush(ms: number): Promise<boolean> {
    this.queueMarks();
    if (this.retry) this.retry.at = this.retry.allowedAt;
    const target = this.departed + this.lines.length;
    return waitUntil(ms, () => {
      if (this.departed < target) this.advance(true);
      return this.departed >= target;
    });
  }

  /** The newest line is the one to go, since the start of a conversation can be judged without its end. */
  add(line: string): void {
    if (this.characters + line.length > this.maxCharacters) {
      const cause =
        line.length > this.maxCharacters ? `one is larger than the ${this.maxCharacters / MB} MB that may` : "too many";
      this.listener.onDrop(1, `${cause} wait for ${this.destination.name}.`);
      this.markLoss(line);
      return;
    }
    if (this.lines.length === 0) this.queueMarks();
    this.enqueue(line);
    this.advance();
  }

  /** Has the log say that it lacks a call. `remains` is whatever text of the call there is. */
  markLoss(remains: string): void {
    this.losses.add(remains);
    if (this.lines.length === 0) this.queueMarks();
    this.advance();
  }

  /** Takes all that is not known to be delivered, for a process that is about to end. */
  takeAll(): string[] {
    this.queueMarks();
    this.upload = null;
    return this.remove(this.lines.length);
  }

  private queueMarks(): void {
    for (const mark of this.losses.takeMarks()) this.enqueue(mark);
  }

  private enqueue(line: string): void {
    this.lines.push(line);
    this.characters += line.length;
  }

  private remove(count: number): string[] {
    const removed = this.lines.splice(0, count);
    for (const { length } of removed) this.characters -= length;
    this.departed += count;
    return removed;
  }

  /** Starts the next upload if it is due, or sets the alarm for it. */
  private advance(isUrgent = false): void {
    if (this.lines.length === 0 || this.upload?.isAlive) return;
    const now = Date.now();
    // Gathering must not be what fills the queue.
    const isFull = this.characters >= Math.min(this.destination.batchCharacters, this.maxCharacters / 4);
    const dueAt = this.retry?.at ?? (isUrgent || isFull ? now : (this.alarm?.at ?? now + this.destination.gatherMs));
    if (dueAt <= now) void this.deliverBatch();
    else this.alarm ??= this.setAlarm(dueAt, dueAt - now);
  }

  private setAlarm(at: number, ms: number): { at: number; timer: Timer } {
    const timer = setTimeout(() => this.alarm === alarm && this.lines.length > 0 && this.deliverBatch(), ms);
    const alarm = { at, timer };
    // A process that has nothing else to do waits for lines to gather, but not for a retry.
    if (this.retry) unref(timer);
    return alarm;
  }

  private nextBatch(): string[] {
    let characters = 0;
    const end = this.lines.findIndex(({ length }, index) => {
      characters += length;
      return index > 0 && characters > this.destination.batchCharacters;
    });
    return this.lines.slice(0, end < 0 ? undefined : end);
  }

  private async deliverBatch(): Promise<void> {
    // Not `clearTimeout`: on Workers the timer may belong to another request.
    if (this.alarm) unref(this.alarm.timer);
    this.alarm = null;
    const upload = new Pulse();
    this.upload = upload;
    const batch = this.nextBatch();
    const fault = await this.destination.deliver(batch).catch((error: Error) => error);
    upload.stop();
    if (this.upload !== upload) return;
    this.upload = null;
    this.isSilent = fault instanceof SilenceFault;
    if (fault instanceof PassingFault) this.postpone(fault);
    else this.settle(batch, fault ?? null);
    if (this.lines.length === 0) this.listener.onIdle?.();
    this.advance();
  }

  private postpone(fault: PassingFault): void {
    const doubled = this.retry ? Math.min(2 * this.retry.backoffMs, LAST_RETRY_MS) : FIRST_RETRY_MS;
    // An attempt to connect outlives its upload by seconds. A retry within that time would keep the process alive again.
    const backoffMs = this.isSilent ? LAST_RETRY_MS : doubled;
    const allowedAt = Date.now() + Math.min(LONGEST_WAIT_MS, fault.afterMs ?? 0);
    this.retry = { backoffMs, allowedAt, at: Math.max(allowedAt, Date.now() + backoffMs) };
    this.listener.onDelay(this.explain(fault));
  }

  private settle(batch: string[], refusal: Error | null): void {
    this.retry = null;
    this.remove(batch.length);
    if (!refusal) {
      this.queueMarks();
      return;
    }
    // The marks wait for the next line or flush, as the destination would refuse them now too.
    for (const line of batch) this.losses.add(line);
    if (countCalls(batch) > 0) this.listener.onDrop(countCalls(batch), this.explain(refusal));
  }

  private explain(fault: Error): string {
    return explainFault(this.destination.name, fault);
  }
}
