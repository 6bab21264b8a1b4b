import type { CallSorter } from "./call-sorter";
import { type InterceptedRequest, interceptReply } from "./intercept";
import { type CapturedResponse, formatLogLine, joinChunks } from "./log-line";
import { UNREADABLE_ROUTES } from "./model-calls";
import { trackOpenCalls } from "./process-exit";
import { Heartbeat } from "./runtime";
import { MB } from "./upload-queue";

/** What an `OpenCall` needs of the `WrapperLog` that it belongs to. */
export interface CallLog {
  tags: string[];
  /** A call whose request and reply together are larger is dropped. */
  maxCallBytes: number;
  sorter: CallSorter;
  addLine(pieces: string[]): void;
  /** `reason` is a whole sentence for the user. `callText` is whatever text of the call is available. */
  dropCall(reason: string, callText: string): void;
  warnOnce(message: string): void;
  onClose(call: OpenCall): void;
}

/** Matches the last event of a stream. A caller may stop reading there, without waiting for the connection to end. */
const LAST_EVENT = /\ndata: ?(?:\[DONE\]|\{\s*"type":\s*"(?:message_stop|error)".*)\r?\n\r?\n$/;
const TAIL_BYTES = 2048;
const DECODER = new TextDecoder();

/**
 * An API call from its start until it is logged. An agent may exit the moment that it sees a reply, for example by throwing on a 400.
 * So the call is logged synchronously, before its caller can see the last chunk of a stream, the end of a body or an error.
 */
export class OpenCall {
  /** Whether the call has been logged or dropped. */
  isClosed = false;
  /** Whether the call is known to be Claude's, and so has a line or a gap in the log. */
  isKept = false;
  private readonly session: string | undefined;
  private readonly hasSessionFailed: boolean = false;
  private readonly heartbeat = new Heartbeat();
  /** The request's body. Undefined while a `Blob` or a `Request` is being read, and null if the body cannot be read. */
  private body: string | null | undefined;
  private reply: CapturedResponse | null = null;
  private replyBytes = 0;
  private isReplyUnreadable = false;
  private hasEnded = false;
  private resolveEnded = (): void => {};
  /** Resolves when the reply has ended. On Workers, only the request that made the call may wait for it (`runtime.ts`). */
  readonly ended = new Promise<void>((resolve) => (this.resolveEnded = resolve));

  constructor(
    private readonly request: InterceptedRequest,
    readSession: () => string | undefined,
    private readonly log: CallLog,
  ) {
    try {
      this.session = readSession();
    } catch {
      this.hasSessionFailed = true;
    }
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
    const { route } = this.request;
    try {
      // The request alone decides about these routes.
      if (route === "unknown" || route === "batch") return this.endUnwatched(response);
      const { status, headers, body } = response;
      const reply: CapturedResponse = { status, headers, chunks: [] };
      this.reply = reply;
      const watcher = { onChunk: (chunk: Uint8Array) => this.receiveChunk(reply, chunk), onEnd: () => this.end() };
      if (typeof body?.getReader === "function") return interceptReply(response, body, watcher, this.request.signal);
      this.isReplyUnreadable = Boolean(body);
    } catch {
      // A reply that cannot be copied is passed on as it is.
    }
    return this.endUnwatched(response);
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
    const { url, route } = this.request;
    if (route === "messages") this.keep();
    else {
      const replyText = DECODER.decode(joinChunks(this.reply?.chunks ?? []));
      this.log.sorter.sort({ url, route, requestText: this.body ?? "", replyText, keep: () => this.keep() });
    }
    this.log.onClose(this);
  }

  private endUnwatched(response: Response): Response {
    this.end();
    return response;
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

  private keep(): void {
    this.isKept = true;
    try {
      this.writeLine();
    } catch {
      this.drop("A request's body is not JSON. Send it as JSON text, without compression.");
    }
  }

  private writeLine(): void {
    const { body, log } = this;
    const routeFault = UNREADABLE_ROUTES[this.request.route];
    if (routeFault) this.drop(routeFault);
    else if (this.hasSessionFailed)
      this.drop("A call was not logged, because the `session` function threw an error. Catch it there.");
    else if (typeof body !== "string")
      this.drop("A request's body is a stream, or cannot be copied for another reason. Pass it as a string, with plain headers.");
    else if (body.length + this.replyBytes > log.maxCallBytes)
      this.drop(`A call is larger than the limit of ${log.maxCallBytes / MB} MB. Raise \`maxQueueMb\`.`);
    else {
      if (this.isReplyUnreadable)
        log.warnOnce(
          "A reply was logged without its body, because the wrapped `fetch` did not return a web stream. Wrap the global `fetch`.",
        );
      log.addLine(formatLogLine(this.request, body, this.reply, this.session, log.tags));
    }
  }

  private drop(reason: string): void {
    // The session id and the signatures in the body tell an import which conversation lacks the call.
    this.log.dropCall(reason, JSON.stringify({ session: this.session }) + (this.body ?? ""));
  }
}
