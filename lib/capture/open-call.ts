import { watchReply } from "./intercept";
import { type CapturedResponse, logLine } from "./log-line";
import { Pulse } from "./runtime";
import type { SentCall } from "./sent-call";
import { countOpenCalls } from "./upload-deadline";
import { MB } from "./upload-queue";

/**
 * A call from its start until it is logged. An agent may end its process the moment it sees a reply, as one that dies of a 400
 * does. So the call is logged synchronously, before its caller can see the last chunk of a stream, the end of a body or an error.
 */

export interface CallLog {
  tags: string[];
  /** A larger call is dropped. */
  maxBytes: number;
  add(pieces: string[]): void;
  /** `remains` is whatever text of the call there is. */
  lose(reason: string, remains: string): void;
  warnOnce(message: string): void;
  onClose(call: OpenCall): void;
}

/** A stream's last event, after which a caller need not read on. */
const LAST_EVENT = /\ndata: ?\{\s*"type":\s*"(?:message_stop|error)".*\r?\n\r?\n$/;
const TAIL_BYTES = 2048;
const DECODER = new TextDecoder();

export class OpenCall {
  isClosed = false;
  private readonly pulse = new Pulse();
  /** Undefined while a `Blob` or `Request` is being read. */
  private body: string | null | undefined;
  private reply: CapturedResponse | null = null;
  private replyBytes = 0;
  private hasEnded = false;
  private onEnd = (): void => {};
  /** Only the request that made the call may wait for this. See `waitUntil`. */
  readonly ended = new Promise<void>((resolve) => (this.onEnd = resolve));

  constructor(
    private readonly sent: SentCall,
    private readonly session: string | undefined,
    private readonly log: CallLog,
  ) {
    countOpenCalls(1);
    if (sent.body === null || typeof sent.body === "string") this.body = sent.body;
    else void sent.body.then((body) => this.takeBody(body));
  }

  get isAbandoned(): boolean {
    return !this.isClosed && !this.pulse.isAlive;
  }

  /** Returns the response for the caller. */
  watch(response: Response): Response {
    try {
      const { status, headers, body } = response;
      const reply: CapturedResponse = { status, headers, chunks: [] };
      this.reply = reply;
      const watcher = { onChunk: (chunk: Uint8Array) => this.takeChunk(reply, chunk), onEnd: () => this.end() };
      if (typeof body?.getReader === "function") return watchReply(response, body, watcher, this.sent.signal);
      if (body) this.log.warnOnce("a reply is logged without its body, because the wrapped `fetch` gives no web stream.");
    } catch {
      // A reply that cannot be watched is passed on as it is.
    }
    this.end();
    return response;
  }

  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    countOpenCalls(-1);
    if (this.body !== undefined) this.close();
    this.onEnd();
  }

  /** Logs the call as far as it came. If it goes on after all, it is logged again, and an import keeps the fuller line. */
  close(): void {
    this.isClosed = true;
    this.pulse.stop();
    try {
      this.write();
    } catch {
      this.lose("its body is not JSON.");
    }
    this.log.onClose(this);
  }

  private takeBody(body: string | null): void {
    this.body = body;
    if (this.hasEnded) this.close();
  }

  private takeChunk({ chunks, headers }: CapturedResponse, chunk: Uint8Array): boolean {
    const previous = chunks.at(-1);
    chunks.push(chunk);
    this.replyBytes += chunk.length;
    if (this.replyBytes > this.log.maxBytes) return false;
    // The header counts compressed bytes, where there is a coding.
    if (this.replyBytes === Number(headers.get("content-length")) && !headers.get("content-encoding")) return false;
    const tail = [previous, chunk].map((bytes) => DECODER.decode(bytes?.subarray(-TAIL_BYTES))).join("");
    return !LAST_EVENT.test(tail);
  }

  private write(): void {
    const { body, log } = this;
    if (typeof body !== "string") this.lose("its body is a stream, which only the API can read.");
    else if (body.length + this.replyBytes > log.maxBytes)
      this.lose(`one is larger than the ${log.maxBytes / MB} MB that may wait for a destination.`);
    else log.add(logLine(this.sent, body, this.reply, this.session, log.tags));
  }

  private lose(reason: string): void {
    this.log.lose(reason, JSON.stringify({ session: this.session }) + (this.body ?? ""));
  }
}
