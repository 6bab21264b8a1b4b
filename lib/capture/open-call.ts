import { type InterceptedRequest, interceptReply } from "./intercept";
import { type CapturedResponse, formatLogLine } from "./log-line";
import { trackOpenCalls } from "./process-exit";
import { Heartbeat } from "./runtime";
import { MB } from "./upload-queue";

/** What an `OpenCall` needs of the `WrapperLog` that it belongs to. */
export interface CallLog {
  tags: string[];
  /** A call whose request and reply together are larger is dropped. */
  maxCallBytes: number;
  addLine(pieces: string[]): void;
  /** `reason` is a whole sentence for the user. `callText` is whatever text of the call is available. */
  dropCall(reason: string, callText: string): void;
  warnOnce(message: string): void;
  onClose(call: OpenCall): void;
}

/** Matches the last event of a stream. A caller may stop reading there, without waiting for the connection to end. */
const LAST_EVENT = /\ndata: ?\{\s*"type":\s*"(?:message_stop|error)".*\r?\n\r?\n$/;
const TAIL_BYTES = 2048;
const DECODER = new TextDecoder();

/**
 * An API call from its start until it is logged. An agent may exit the moment that it sees a reply, for example by throwing on a 400.
 * So the call is logged synchronously, before its caller can see the last chunk of a stream, the end of a body or an error.
 */
export class OpenCall {
  /** Whether the call has been logged or dropped. */
  isClosed = false;
  private readonly heartbeat = new Heartbeat();
  /** The request's body. Undefined while a `Blob` or a `Request` is being read, and null if the body cannot be read. */
  private body: string | null | undefined;
  private reply: CapturedResponse | null = null;
  private replyBytes = 0;
  private hasEnded = false;
  private resolveEnded = (): void => {};
  /** Resolves when the reply has ended. On Workers, only the request that made the call may wait for it (`runtime.ts`). */
  readonly ended = new Promise<void>((resolve) => (this.resolveEnded = resolve));

  constructor(
    private readonly request: InterceptedRequest,
    private readonly session: string | undefined,
    private readonly log: CallLog,
  ) {
    trackOpenCalls(1);
    if (request.body === null || typeof request.body === "string") this.body = request.body;
    else void request.body.then((body) => this.receiveBody(body));
  }

  /** Whether Workers cancelled the call, because the request that made it ended first. */
  get isAbandoned(): boolean {
    return !this.isClosed && !this.heartbeat.isAlive;
  }

  /** Starts copying the reply. Returns the response to give to the caller. */
  watch(response: Response): Response {
    try {
      const { status, headers, body } = response;
      const reply: CapturedResponse = { status, headers, chunks: [] };
      this.reply = reply;
      const watcher = { onChunk: (chunk: Uint8Array) => this.receiveChunk(reply, chunk), onEnd: () => this.end() };
      if (typeof body?.getReader === "function") return interceptReply(response, body, watcher, this.request.signal);
      if (body)
        this.log.warnOnce("A reply was logged without its body, because the wrapped `fetch` did not return a web stream.");
    } catch {
      // A reply that cannot be copied is passed on as it is.
    }
    this.end();
    return response;
  }

  /** Notes that no more of the reply will come. The call is logged as soon as the request's body has been read too. */
  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    trackOpenCalls(-1);
    if (this.body !== undefined) this.close();
    this.resolveEnded();
  }

  /** Logs the call as far as it came. If the reply goes on after all, the call is logged again, and an import keeps the fuller line. */
  close(): void {
    this.isClosed = true;
    this.heartbeat.stop();
    try {
      this.writeLine();
    } catch {
      this.drop("A request's body is not JSON.");
    }
    this.log.onClose(this);
  }

  private receiveBody(body: string | null): void {
    this.body = body;
    if (this.hasEnded) this.close();
  }

  /** Returns whether more chunks are needed: false once the reply is complete, or too large to log. */
  private receiveChunk({ chunks, headers }: CapturedResponse, chunk: Uint8Array): boolean {
    const previous = chunks.at(-1);
    chunks.push(chunk);
    this.replyBytes += chunk.length;
    if (this.replyBytes > this.log.maxCallBytes) return false;
    // With a `Content-Encoding`, the length counts compressed bytes, while `fetch` delivers decompressed ones.
    if (this.replyBytes === Number(headers.get("content-length")) && !headers.get("content-encoding")) return false;
    const tail = DECODER.decode(previous?.subarray(-TAIL_BYTES)) + DECODER.decode(chunk.subarray(-TAIL_BYTES));
    return !LAST_EVENT.test(tail);
  }

  private writeLine(): void {
    const { body, log } = this;
    if (typeof body !== "string") this.drop("A request's body is a stream, which cannot be copied. Pass it as a string.");
    else if (body.length + this.replyBytes > log.maxCallBytes)
      this.drop(`A call is larger than the limit of ${log.maxCallBytes / MB} MB, which \`maxQueueMb\` sets.`);
    else log.addLine(formatLogLine(this.request, body, this.reply, this.session, log.tags));
  }

  private drop(reason: string): void {
    // The session id and the signatures in the body tell an import which conversation lacks the call.
    this.log.dropCall(reason, JSON.stringify({ session: this.session }) + (this.body ?? ""));
  }
}
