import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { RetryableError, retryUpload, UploadTimeoutError } from "@/lib/capture/retry";
import { UploadClient } from "@/lib/capture/upload-client";

beforeEach(() => void vi.useFakeTimers({ now: new Date("2026-10-05T09:00:00Z") }));
afterEach(() => void vi.useRealTimers());

const busy = (retryAfterMs: number | null = null) => new RetryableError("Busy.", retryAfterMs);

/** Fails with each error in turn and then succeeds. Returns the seconds between the attempts. */
async function measureWaits(errors: Error[], maxBackoffMs: number) {
  const times: number[] = [];
  const upload = async () => {
    const error = errors[times.push(Date.now()) - 1];
    if (error) throw error;
  };
  await Promise.all([retryUpload(upload, { maxBackoffMs, beforeRetry() {} }), vi.runAllTimersAsync()]);
  return times.slice(1).map((time, index) => (time - times[index]) / 1000);
}

test.each([
  ["doubles up to its maximum", Array(5).fill(busy()), 4000, [0.5, 1, 2, 4, 4]],
  ["is never shorter than Retry-After", Array(5).fill(busy(3000)), 4000, [3, 3, 3, 4, 4]],
  ["is Retry-After alone without a backoff", [busy(2000), busy(0)], 0, [2, 0]],
  ["is five minutes at most", [busy(3_600_000)], 4000, [300]],
  ["is the maximum after a timeout", [new UploadTimeoutError("Silent.")], 15_000, [15]],
])("the wait before a retry %s", async (_, errors, maxBackoffMs, seconds) => {
  expect(await measureWaits(errors, maxBackoffMs)).toEqual(seconds);
});

test("an error that is not retryable ends the upload", async () => {
  await expect(measureWaits([busy(), new Error("Refused.")], 4000)).rejects.toThrow("Refused.");
});

test("an abort ends the wait, with the last error and no further attempt", async () => {
  const controller = new AbortController();
  const upload = vi.fn(() => Promise.reject(busy(60_000)));
  const failed = retryUpload(upload, { maxBackoffMs: 0, beforeRetry() {}, signal: controller.signal }).catch((error) => error);
  await vi.advanceTimersByTimeAsync(1000);
  controller.abort();
  expect(await failed).toMatchObject({ message: "Busy." });
  expect(upload).toHaveBeenCalledTimes(1);
});

function refuse(status: number, retryAfter: string | null, json: unknown = null) {
  const client = new UploadClient({ url: new URL("http://127.0.0.1"), token: "t", tags: [], urlAdvice: "Check --url." });
  return client.upload({ fileName: "a" }, async () => ({ status, retryAfter, json })).catch((error) => error);
}

test.each([
  [503, "120", 120_000],
  [429, "Mon, 05 Oct 2026 09:00:07 GMT", 7000],
  [500, "soon", null],
  [502, null, null],
])("a %i with Retry-After %j is retryable", async (status, retryAfter, retryAfterMs) => {
  const error = await refuse(status, retryAfter);
  expect(error).toBeInstanceOf(RetryableError);
  expect(error.retryAfterMs).toBe(retryAfterMs);
});

test.each([200, 307, 401, 413])("a %i is not retryable", async (status) => {
  const error = await refuse(status, "1");
  expect(error).not.toBeInstanceOf(RetryableError);
  expect(error.message).toBe(`http://127.0.0.1 answered ${status}. Check --url.`);
});

test("a server's error cannot send commands to the terminal", async () => {
  const { message } = await refuse(400, null, { error: { message: "Bad\n\u001b[2Jupload" } });
  expect(message).toBe("http://127.0.0.1 answered 400. Bad \uFFFD[2Jupload.");
});
