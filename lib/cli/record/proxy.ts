import type { ClientRequest, IncomingHttpHeaders, IncomingMessage, RequestOptions, ServerResponse } from "node:http";
import { finished } from "node:stream/promises";
import { waitAtMost } from "@/lib/capture/runtime";
import { findCrossSiteError } from "@/lib/server/guard";
import { warnOnce } from "../shared/terminal";
import { type BodyCopy, type BodyStart, decodeBody, readBodyStart, startBodyCopy } from "./body-copy";
import { isAwsSigned, removeHopByHopHeaders, splitHeaderList, toHeaderMap } from "./http-headers";
import type { MismatchReports, UpstreamRequest } from "./mismatch-reports";

/**
 * The reverse proxy of `record`, between a client (the agent) and the upstream (the API or a gateway).
 *
 * Problem: the agent must behave as it would without the proxy, so both bodies are streamed, and copied for the log on the way. But
 * the two directions run at once, and either side can answer early or hang up at any point.
 *
 * Example: the client has sent 1 MB of 40 when the upstream answers 413 and hangs up. The proxy forwards the 413, and still reads the
 * other 39 MB, because many clients read nothing until they have sent everything. Then it logs the call with its 413.
 *
 * Invariants: if one side breaks off, the proxy breaks off the other. A call is logged once, after the response has closed and the
 * client has stopped sending. A call to Claude that the client saw answered and that cannot be logged leaves a gap line.
 */

/** Starts a request for a path below the upstream. */
export type RequestOpener = (path: string, options: RequestOptions) => ClientRequest;

/** A request that the proxy has forwarded, with its reply. The bodies are decompressed. It need not be a call to a model. */
export interface ForwardedCall {
  method: string | undefined;
  url: string;
  headers: Map<string, string>;
  body: Buffer;
  startedAt: number;
  response: { status: number; headers: Map<string, string>; body: Buffer } | null;
  /** If a body is not whole, the sentences that tell the user why. */
  fault: string | null;
  /** The same for a body that is still compressed. */
  encodingFault: string | null;
}

export const CALL_TOO_LARGE = "A call was not logged: it is larger than PREFIXSCOPE_MAX_RECORD_MB. Raise that limit.";

export interface ProxySettings {
  upstream: URL;
  openRequest: RequestOpener;
  /** Null without `--report-mismatches`. */
  mismatchReports: MismatchReports | null;
  /** A larger body is forwarded, but not logged. */
  maxBodyBytes: number;
  /** Called when a call has ended, even if its reply is incomplete. */
  onCall(call: ForwardedCall): void;
  /** Called for each model that a client names on a WebSocket. */
  onWebSocketModel(model: string): void;
  /** Called with the reason when the client gets a 502. */
  onNoAnswer?(message: string): void;
}

/** A request or a reply, copied for the log. */
interface MessageCopy {
  headers: IncomingHttpHeaders;
  /** Returns the body so far, still compressed. */
  getBody(): BodyCopy;
}

interface UpstreamReply {
  message: IncomingMessage;
  /** What has already been read from `message`. */
  bodyStart: BodyStart;
}

const NOTHING_READ: BodyStart = { bytes: Buffer.alloc(0), isWhole: false };
/** How much of a 400 is read to see whether it is about the added beta. */
const MAX_REFUSAL_BYTES = 64 * 1024;
/** How long a connection that is about to close stays open for the rest of its request. Closing earlier would reset it. */
const LINGER_MS = 5000;
/** The status texts that Node agrees to send. */
const VALID_STATUS_TEXT = /^[\t\x20-\x7e\x80-\xff]*$/;

function buildUpstreamHeaders({ url = "", headers: clientHeaders }: IncomingMessage): IncomingHttpHeaders {
  const headers = removeHopByHopHeaders(clientHeaders);
  // Node 20 cannot decompress zstd, so a reply in zstd could not be logged.
  if (headers["accept-encoding"]?.includes("zstd") && !isAwsSigned(url, clientHeaders)) {
    const otherEncodings = splitHeaderList(headers["accept-encoding"]).filter((encoding) => !encoding.startsWith("zstd"));
    headers["accept-encoding"] = otherEncodings.join(", ") || "identity";
  }
  return headers;
}

/** Uses the API's own error shape, so that the client's SDK shows the message. */
function buildErrorBody(message: string): Buffer {
  return Buffer.from(JSON.stringify({ type: "error", error: { type: "api_error", message: `prefixscope: ${message}` } }));
}

/** Resolves when the client has sent its whole request, or has hung up. */
function waitForRequestEnd(request: IncomingMessage): Promise<void> {
  const { socket } = request;
  return new Promise((resolve) => {
    const onEnd = (): void => {
      socket.off("close", onEnd);
      resolve();
    };
    request.once("end", onEnd);
    // Once a request has been answered, it gets no event of its own when its connection closes.
    socket.once("close", onEnd);
  });
}

class ProxiedCall {
  private readonly startedAt = Date.now();
  private readonly url: string;
  private readonly requestEnded: Promise<void>;
  private upstreamRequest: ClientRequest | null = null;
  private requestCopy: MessageCopy | null = null;
  private replyCopy: (MessageCopy & { status: number }) | null = null;

  constructor(
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly settings: ProxySettings,
  ) {
    this.url = request.url ?? "";
    this.requestEnded = waitForRequestEnd(request);
    const { socket } = request;
    response.once("close", () => {
      if (!response.writableFinished) this.upstreamRequest?.destroy();
      if (request.readableEnded || socket.destroyed) this.log();
      else void this.requestEnded.then(() => this.log());
    });
  }

  async run(): Promise<void> {
    try {
      await this.forwardReply(await this.forwardRequest());
    } catch (error) {
      this.fail((error as NodeJS.ErrnoException).code ?? (error as Error).name);
    }
    if (this.response.destroyed) return;
    // If the upstream answered early, it gets no more of the body, but the client may finish sending it.
    if (!this.upstreamRequest?.writableFinished) this.upstreamRequest?.destroy();
    this.request.unpipe().resume();
    if (!this.response.shouldKeepAlive) await waitAtMost(LINGER_MS, this.requestEnded);
    this.response.end();
  }

  private async forwardRequest(): Promise<UpstreamReply> {
    const { mismatchReports } = this.settings;
    const headers = buildUpstreamHeaders(this.request);
    if (mismatchReports?.canApplyTo(this.url, this.request.headers)) return this.forwardWithBeta(headers, mismatchReports);
    return this.sendUpstream({ headers, bodyStart: NOTHING_READ });
  }

  /** Sends the request with the beta of `--report-mismatches`. If the upstream refuses the beta, sends it again without. */
  private async forwardWithBeta(headers: IncomingHttpHeaders, mismatchReports: MismatchReports): Promise<UpstreamReply> {
    const original = { headers, bodyStart: await readBodyStart(this.request, this.settings.maxBodyBytes) };
    const withBeta = this.response.destroyed ? null : mismatchReports.addBeta(this.url, original);
    const reply = await this.sendUpstream(withBeta ?? original);
    const { message } = reply;
    if (!withBeta || !original.bodyStart.isWhole || message.statusCode !== 400) return reply;

    const refusal = await readBodyStart(message, MAX_REFUSAL_BYTES);
    const refusalText = String(decodeBody(refusal.bytes, message.headers["content-encoding"], MAX_REFUSAL_BYTES));
    if (!refusal.isWhole || !/beta/i.test(refusalText)) return { message, bodyStart: refusal };
    // After a 400 the model has not run, so it is safe to send the call again.
    const secondReply = await this.sendUpstream(original);
    if (secondReply.message.statusCode === 200) mismatchReports.noteRefusal(this.url, original);
    return secondReply;
  }

  /** Resolves when the reply's headers arrive, which can be before the whole request is sent. */
  private sendUpstream({ headers, bodyStart }: UpstreamRequest): Promise<UpstreamReply> {
    const { request } = this;
    const { openRequest, maxBodyBytes } = this.settings;
    if (this.response.destroyed) throw new Error("The client has left");
    const upstreamRequest = openRequest(this.url, { method: request.method, headers });
    this.upstreamRequest = upstreamRequest;
    this.requestCopy = { headers, getBody: startBodyCopy(request, maxBodyBytes, bodyStart.bytes) };
    if (bodyStart.isWhole) upstreamRequest.end(bodyStart.bytes);
    else {
      if (bodyStart.bytes.length > 0) upstreamRequest.write(bodyStart.bytes);
      request.pipe(upstreamRequest);
    }
    return new Promise((resolve, reject) => {
      upstreamRequest.on("response", (message) => resolve({ message, bodyStart: NOTHING_READ }));
      upstreamRequest.on("error", reject);
      // After `101 Switching Protocols`, Node emits neither a response nor an error.
      upstreamRequest.on("close", () => reject({ code: "it closed the connection" }));
    });
  }

  private async forwardReply({ message, bodyStart }: UpstreamReply): Promise<void> {
    const { response } = this;
    const { statusCode: status = 0, statusMessage = "" } = message;
    if (status < 200) {
      message.destroy();
      return this.fail(`it sent the status ${String(status).padStart(3, "0")}, which cannot end a call`);
    }
    if (status === 403 && isAwsSigned(this.url, this.request.headers))
      warnOnce(
        "A call signed with AWS SigV4 got a 403. The signature must be for the upstream's host, not this proxy's. Use a Bedrock API key, or log with prefixscope/capture (Node) or prefixscope_capture (Python).",
      );
    const headers = removeHopByHopHeaders(message.headers);
    // Node chooses the framing for the client's connection itself. An HTTP/1.0 client cannot read chunks.
    if (headers["transfer-encoding"]?.toLowerCase() === "chunked") delete headers["transfer-encoding"];
    response.writeHead(status, VALID_STATUS_TEXT.test(statusMessage) ? statusMessage : "", headers);
    // The write comes first, even if empty: `flushHeaders` alone would re-encode a header's non-ASCII bytes as UTF-8.
    response.write(bodyStart.bytes);
    response.flushHeaders();
    const getBody = startBodyCopy(message, this.settings.maxBodyBytes, bodyStart.bytes);
    this.replyCopy = { status, headers: message.headers, getBody };
    message.pipe(response, { end: false });
    await finished(message);
  }

  /** Answers 502. If part of the reply has already been forwarded, cuts the client's connection instead. */
  private fail(reason: string): void {
    const { response } = this;
    if (response.headersSent) response.destroy();
    if (response.destroyed) return;
    const message = `No answer from ${this.settings.upstream.origin} (${reason}).`;
    this.settings.onNoAnswer?.(message);
    const body = buildErrorBody(message);
    response.writeHead(502, "Bad Gateway", { "content-type": "application/json", "content-length": body.length }).write(body);
    this.replyCopy = { status: 502, headers: {}, getBody: () => ({ bytes: body, isTooLarge: false }) };
  }

  private decodeCopy({ headers, getBody }: MessageCopy): Pick<ForwardedCall, "body" | "fault" | "encodingFault"> {
    const { bytes, isTooLarge } = getBody();
    const encoding = headers["content-encoding"];
    let encodingFault: string | null = null;
    const body = decodeBody(bytes, encoding, this.settings.maxBodyBytes, () => {
      encodingFault = `A body with Content-Encoding ${encoding} could not be decompressed. Use gzip, deflate, br or no compression.`;
    });
    return { body: body ?? Buffer.alloc(0), fault: isTooLarge || body === null ? CALL_TOO_LARGE : null, encodingFault };
  }

  private log(): void {
    const { request, requestCopy, replyCopy } = this;
    // Half a request that got no reply never became a call, so nothing is lost.
    if (!requestCopy || (!request.complete && !replyCopy)) return;
    const sent = this.decodeCopy(requestCopy);
    const reply = replyCopy && this.decodeCopy(replyCopy);
    const answeredEarly = `A call was not logged: it was answered with ${replyCopy?.status} before the client had sent the whole request. Check the upstream's limits and the key.`;
    this.settings.onCall({
      method: request.method,
      url: this.settings.upstream.href.replace(/\/$/, "") + this.url,
      headers: toHeaderMap(requestCopy.headers),
      body: sent.body,
      startedAt: this.startedAt,
      response: replyCopy && reply && { status: replyCopy.status, headers: toHeaderMap(replyCopy.headers), body: reply.body },
      fault: request.complete ? (sent.fault ?? reply?.fault ?? null) : answeredEarly,
      encodingFault: sent.encodingFault ?? reply?.encodingFault ?? null,
    });
  }
}

/** Answers with a 403, which the SDKs show and do not retry. */
export function refuseRequest(response: ServerResponse, message: string): void {
  response.writeHead(403, { "content-type": "application/json" }).end(buildErrorBody(message));
}

/** Forwards one request, unless it comes from a website or names a host of its own, as a request to a forward proxy does. */
export function proxyRequest(request: IncomingMessage, response: ServerResponse, settings: ProxySettings): void {
  if (findCrossSiteError(request) || !request.url?.startsWith("/")) {
    refuseRequest(response, "This proxy only serves programs on this machine that use it as their base URL, not websites.");
    return;
  }
  void new ProxiedCall(request, response, settings).run();
}
