export type Timer = ReturnType<typeof setTimeout>;

const LONGEST_POLL_MS = 25;

/** The timer then keeps no process alive. Outside Node a timer is a plain number. */
export function unref(timer: Timer): void {
  (timer as { unref?(): void }).unref?.();
}

/**
 * Returns whether `isDone` held within `ms`. It polls, because on Cloudflare Workers a request must not wait for a promise that
 * another request settles.
 */
export async function waitUntil(ms: number, isDone: () => boolean): Promise<boolean> {
  const startedAt = Date.now();
  // The sum of the pauses ends the wait where a test has frozen the clock.
  let pausedMs = 0;
  while (!isDone()) {
    if (Math.max(pausedMs, Date.now() - startedAt) >= ms) return false;
    const pauseMs = Math.min(LONGEST_POLL_MS, 1 + Math.floor(pausedMs / 8));
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    pausedMs += pauseMs;
  }
  return true;
}
