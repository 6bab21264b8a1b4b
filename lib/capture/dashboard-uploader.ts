import { createLineEncoder } from "./log-line";
import { startUploadTimeout } from "./process-exit";
import { RetryableError, UploadTimeoutError } from "./retry";
import { findNodeModule, nodeProcess } from "./runtime";
import { UPLOAD_STORED, UploadClient, type UploadHttpResponse, type UploadRequestHead } from "./upload-client";

const FORMAT = { fileName: "capture.jsonl" };

/** The source of a worker thread that makes one POST and writes the response's status, or -1, into shared memory. */
const POST_THREAD_SOURCE = `import("node:worker_threads").then(async ({ workerData: { url, headers, body, status } }) => {
  const response = await fetch(url, { method: "POST", headers, body, redirect: "manual" }).catch(() => null);
  Atomics.store(status, 0, response?.status ?? -1);
  Atomics.notify(status, 0);
})`;

/** The wrapper's two transports for `UploadClient`: `fetch` while the process runs, and a worker thread while it exits. */
export class DashboardUploader {
  readonly origin: string;
  private readonly client: UploadClient;
  private readonly encodeLines = createLineEncoder();

  /** Throws if the address or the token is malformed. */
  constructor(
    address: string,
    token: string | undefined,
    tags: string[],
    private readonly plainFetch: typeof fetch,
  ) {
    const url = new URL(address);
    if (!/^https?:$/.test(url.protocol) || url.username || url.password) throw new TypeError("Not a plain web address");
    this.origin = url.origin;
    this.client = new UploadClient({ url, token, tags, urlAdvice: "Check the `url` option." });
    // `Headers` throws for a token that no request could carry, which would otherwise be retried for ever.
    new Headers(this.client.buildRequestHead(FORMAT).headers);
  }

  async upload(lines: string[]): Promise<void> {
    const timeout = startUploadTimeout();
    try {
      await this.client.upload(FORMAT, (head) => this.post(head, lines, timeout.signal));
    } finally {
      timeout.clear();
    }
  }

  /**
   * Blocks until the dashboard answers, for `ms` at most, and returns whether it stored the lines. The main event loop has stopped
   * during an exit, so the request is made by a worker thread, which has an event loop of its own.
   */
  uploadAtExit(lines: string[], ms: number): boolean {
    const threads = findNodeModule<typeof import("node:worker_threads")>("worker_threads");
    if (!threads || ms <= 0) return false;
    const { url, headers } = this.client.buildRequestHead(FORMAT);
    const status = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const workerData = { url: url.href, headers, body: lines.join(""), status };
    // Without the agent's `--require` and `--import` options, whose modules must not run a second time.
    const env = { ...nodeProcess?.env, NODE_OPTIONS: "" };
    new threads.Worker(POST_THREAD_SOURCE, { eval: true, execArgv: [], env, workerData }).unref();
    Atomics.wait(status, 0, 0, ms);
    return Atomics.load(status, 0) === UPLOAD_STORED;
  }

  private async post({ url, headers }: UploadRequestHead, lines: string[], signal: AbortSignal): Promise<UploadHttpResponse> {
    // Browsers and Workers refuse a `fetch` that is called as a method of another object.
    const { plainFetch } = this;
    const init: RequestInit = { method: "POST", headers, body: this.encodeLines(lines), redirect: "manual", signal };
    const response = await plainFetch(url.href, init).catch(() => null);
    if (!response) {
      const message = `No answer from ${this.origin}.`;
      throw signal.aborted ? new UploadTimeoutError(message) : new RetryableError(message);
    }
    const json: unknown = await response.json().catch(() => null);
    return { status: response.status, retryAfter: response.headers.get("retry-after"), json };
  }
}
