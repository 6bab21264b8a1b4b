import type { Timer } from "./runtime";

/**
 * When to retry an upload, for every client. `Backoff` is the schedule, and `retryUpload` is the loop that the `upload` and `test`
 * commands run on it. `LogUploadQueue` follows the same schedule with a timer, because a loop would not survive on Cloudflare Workers.
 */

/** An upload failed in a way that may pass: a 5xx, a 429, or no answer. */
export class RetryableError extends Error {
  constructor(
    message: string,
    /** The server's `Retry-After`, or null if it sent none. */
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}

/** The client aborted an upload because the server did not answer in time. */
export class UploadTimeoutError extends RetryableError {}

const FIRST_BACKOFF_MS = 500;
/** No client waits longer than this before a retry, whatever `Retry-After` says. */
export const MAX_RETRY_AFTER_MS = 5 * 60_000;

/**
 * Exponential backoff that honours `Retry-After`. With a maximum of 4 seconds, failures in a row are followed by waits of 0.5, 1, 2,
 * 4 and 4 seconds. `Retry-After: 3` turns those into 3, 3, 3, 4 and 4.
 */
export class Backoff {
  /** The number of failures in a row. */
  failures = 0;
  /** The time of the next attempt. */
  retryAt = 0;
  private delayMs = 0;
  private retryAfterEndsAt = 0;

  constructor(private readonly maxDelayMs: number) {}

  recordFailure(error: RetryableError): void {
    this.failures++;
    // An attempt to connect outlives its aborted upload by seconds. A quick retry would keep the process alive all over again.
    if (error instanceof UploadTimeoutError) this.delayMs = this.maxDelayMs;
    else this.delayMs = Math.min(this.maxDelayMs, Math.max(FIRST_BACKOFF_MS, 2 * this.delayMs));
    const now = Date.now();
    this.retryAfterEndsAt = now + Math.min(MAX_RETRY_AFTER_MS, error.retryAfterMs ?? 0);
    this.retryAt = Math.max(this.retryAfterEndsAt, now + this.delayMs);
  }

  /** Brings the next attempt forward as far as the server's `Retry-After` allows. */
  skipDelay(): void {
    this.retryAt = this.retryAfterEndsAt;
  }
}

export interface RetryPolicy {
  /** With 0, the only wait is the server's `Retry-After`. */
  maxBackoffMs: number;
  /** Called after each retryable error, before the wait. `retry` counts from 1. Throw to give up. */
  beforeRetry(error: RetryableError, retry: number): void;
  /** Aborting ends a wait. The upload then fails with its last error. */
  signal?: AbortSignal;
}

/** Resolves after `ms`, or as soon as the signal aborts. */
function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const timer: Timer = setTimeout(wake, signal?.aborted ? 0 : Math.max(0, ms));
    signal?.addEventListener("abort", wake);
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}

/** Calls `upload` until it succeeds, fails with an error that is not retryable, or the policy gives up. */
export async function retryUpload(upload: () => Promise<void>, policy: RetryPolicy): Promise<void> {
  const backoff = new Backoff(policy.maxBackoffMs);
  for (;;) {
    try {
      return await upload();
    } catch (error) {
      if (!(error instanceof RetryableError)) throw error;
      backoff.recordFailure(error);
      policy.beforeRetry(error, backoff.failures);
      await sleep(backoff.retryAt - Date.now(), policy.signal);
      if (policy.signal?.aborted) throw error;
    }
  }
}
