import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { json as readJson } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { formatCount } from "@/lib/base/words";
import { MAX_RETRY_AFTER_MS, RetryableError, retryUpload } from "@/lib/capture/retry";
import { UploadClient, type UploadFormat, type UploadHttpResponse, type UploadRequestHead } from "@/lib/capture/upload-client";
import { openFileInputs } from "@/lib/import/file-inputs";
import type { LogInput } from "@/lib/import/files/log-input";
import type { ImportResult } from "@/lib/server/imports/import-result";
import { openRequest } from "../shared/open-request";
import { formatProblemLine } from "../shared/read-paths";
import { toSafeLine, warn } from "../shared/terminal";

type Chunks = AsyncIterable<Uint8Array | string> | Iterable<string>;

/** An upload may take hours. It is given up only if its connection carries nothing for this long. */
const IDLE_TIMEOUT_MS = 10 * 60_000;
const MAX_RETRIES = 5;

/** The commands' transport for `UploadClient`. It streams the body through `node:http`, which sets no limit on the total time. */
async function postStream(
  { url, headers }: UploadRequestHead,
  chunks: Chunks,
  signal?: AbortSignal,
): Promise<UploadHttpResponse> {
  const request = openRequest(new URL(url.origin), url.pathname + url.search, {
    method: "POST",
    // Without keep-alive, a server that refuses the upload resets the connection, and its explanation is lost.
    headers: { connection: "keep-alive", ...headers },
    agent: false,
    signal,
  });
  request.setTimeout(IDLE_TIMEOUT_MS, () => request.destroy());
  const answered = once(request, "response") as Promise<[IncomingMessage]>;
  const sent = pipeline(chunks, request);
  try {
    // A refusal can arrive while the body is still being sent.
    const [response] = await Promise.race([answered, sent.then(() => answered)]);
    const json = await readJson(response).catch(() => null);
    return { status: response.statusCode ?? 0, retryAfter: response.headers["retry-after"] ?? null, json };
  } catch (failure) {
    // If sending the body failed, that error is the cause of the other.
    const error = (await sent.then(() => failure).catch((cause: unknown) => cause)) as NodeJS.ErrnoException;
    // Network errors have a code. An error without a code means that a file could not be read.
    if (!error.code) throw error;
    throw new RetryableError(`No answer from ${url.origin} (${error.code}). Is \`prefixscope serve\` running there?`);
  } finally {
    request.destroy();
  }
}

async function* encodeMultipart(files: LogInput[], boundary: string): AsyncGenerator<Uint8Array | string> {
  for (const { name, bytes } of files) {
    const percentEncodedName = Buffer.from(name).toString("hex").replace(/../g, "%$&");
    yield `--${boundary}\r\ncontent-disposition: form-data; name="file"; filename*=UTF-8''${percentEncodedName}\r\n\r\n`;
    yield* bytes;
    yield "\r\n";
  }
  yield `--${boundary}--\r\n`;
}

/** Whether the path is standard input, a pipe or a device, none of which can be read a second time. */
async function isPipe(path: string): Promise<boolean> {
  if (path === "-") return true;
  const stats = await stat(path).catch(() => null);
  return stats !== null && !stats.isFile() && !stats.isDirectory();
}

/** The retry policy of a command that someone waits for: retry a few times, and only if the server says when. Throws to give up. */
function announceRetryOrGiveUp(error: RetryableError, retry: number, canReread: boolean): void {
  if (error.retryAfterMs === null) throw error;
  const wait = formatCount(Math.ceil(error.retryAfterMs / 1000), "second");
  const advice = `Try again in ${wait}.`;
  if (retry > MAX_RETRIES) throw new Error(`${error.message} Gave up after ${MAX_RETRIES} retries. ${advice}`);
  if (!canReread) throw new Error(`${error.message} Standard input and pipes cannot be sent twice. ${advice}`);
  if (error.retryAfterMs > MAX_RETRY_AFTER_MS) throw new Error(`${error.message} ${advice}`);
  warn(`${error.message} Trying again in ${wait} (retry ${retry} of ${MAX_RETRIES}).`);
}

/** Uploads logs for the `upload`, `record` and `test` commands, and prints each session's link once, on a line of its own. */
export class Dashboard {
  private readonly client: UploadClient;
  private readonly printedLinks = new Set<string>();

  constructor(
    private readonly url: URL,
    tags: string[] = [],
    /** Standard error is for a command whose standard output carries a JSON report. */
    private readonly linkStream: "stdout" | "stderr" = "stdout",
  ) {
    this.client = new UploadClient({
      url,
      token: process.env.PREFIXSCOPE_TOKEN,
      tags,
      urlAdvice: "Check --url.",
      tokenAdvice: "Set PREFIXSCOPE_TOKEN to a valid API token.",
      onProblem: (problem) => warn(formatProblemLine(problem)),
    });
  }

  /** Sends files and folders as a single upload, so that the server can join files that belong together. Retries a busy server. */
  async uploadPaths(paths: string[]): Promise<void> {
    const arePipes = await Promise.all(paths.map(isPipe));
    await this.uploadFiles(() => openFileInputs(paths), !arePipes.includes(true));
  }

  /** Like `uploadPaths`. `openFiles` is called again for each retry, unless `canReread` is false. */
  async uploadFiles(openFiles: () => AsyncIterable<LogInput> | LogInput[], canReread = true): Promise<void> {
    const upload = async (): Promise<void> => {
      const files: LogInput[] = [];
      for await (const file of openFiles()) files.push(file);
      const { requests, duplicates } = await this.sendFiles(files);
      console.error(`${formatCount(requests, "new request")}, ${duplicates} already known.`);
    };
    await retryUpload(upload, { maxBackoffMs: 0, beforeRetry: (error, retry) => announceRetryOrGiveUp(error, retry, canReread) });
  }

  /** Makes one attempt to send lines of our log format. Retrying is up to the caller. */
  async uploadLines(fileName: string, lines: Iterable<string>, signal?: AbortSignal): Promise<void> {
    await this.send({ fileName }, lines, signal);
  }

  private sendFiles(files: LogInput[]): Promise<ImportResult> {
    // A single file is sent as the raw body, which spares the server the search for multipart boundaries.
    const [first] = files;
    if (first && files.length === 1) return this.send({ fileName: first.name }, first.bytes);
    const multipartBoundary = randomUUID();
    return this.send({ multipartBoundary }, encodeMultipart(files, multipartBoundary));
  }

  private async send(format: UploadFormat, chunks: Chunks, signal?: AbortSignal): Promise<ImportResult> {
    const result = (await this.client.upload(format, (head) => postStream(head, chunks, signal))) as ImportResult | null;
    if (!result?.sessions) throw new Error(`${this.url.origin} answered, but not as a Prefixscope server does. Check --url.`);
    const print = this.linkStream === "stdout" ? console.log : console.error;
    for (const { url } of result.sessions) {
      if (!this.printedLinks.has(url)) print(toSafeLine(url));
      this.printedLinks.add(url);
    }
    return result;
  }
}
