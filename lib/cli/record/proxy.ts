import type { ClientRequest, IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { finished } from "node:stream/promises";
import { within } from "@/lib/capture/upload-queue";
import type { CapturedCall } from "@/lib/import/captured-call";
import { isCallToModel } from "@/lib/model/api-route";
import { foreignRefusal } from "@/lib/server/guard";
import { openRequest } from "../shared/open-request";
import { warnOnce } from "../shared/terminal";
import { copyOf, decoded, type Start, startOf } from "./body-copy";
import { endToEnd, headerMap, isSigned, listOf } from "./http-headers";
import type { HttpMessage, MismatchReports } from "./mismatch-reports";

export interface ProxySettings {
  upstream: URL;
  reports: MismatchReports | null;
  /** A larger body is passed on, but not kept for the log. */
  maxBytes: number;
  /** Called when the exchange has ended, whole or not. */
  onCall(call: CapturedCall): void;
  /** A call to Claude was passed on and cannot be logged. */
  onLoss(): void;
}

/** A message as the log gets it. Its body is null where it is too large. */
interface Copy {
  headers: IncomingHttpHeaders;
  body(): Buffer | null;
}

const UNREAD: Start = { bytes: Buffer.alloc(0), isWhole: false };
const REFUSAL_BYTES = 64 * 1024;
const LINGER_MS = 5000;
const REASON_PHRASE = /^[\t\x20-\x7e\x80-\xff]*$/;

function upstreamHeaders({ url = "", headers: own }: IncomingMessage): IncomingHttpHeaders {
  const headers = endToEnd(own);
  // Node 20 cannot read zstd, so a reply in it could not be logged.
  if (headers["accept-encoding"]?.includes("zstd") && !isSigned(url, own)) {
    const others = listOf(headers["accept-encoding"]).filter((coding) => !coding.startsWith("zstd"));
    headers["accept-encoding"] = others.join(", ") || "identity";
  }
  return headers;
}

/** In the API's own shape, so that the client's SDK shows the message. */
const errorBody = (message: string): Buffer =>
  Buffer.from(JSON.stringify({ type: "error", error: { type: "api_error", message: `prefixscope: ${message}` } }));

/** One call on its way. Where either side breaks off, so does the other. */
class ProxiedCall {
  private readonly startedAt = Date.now();
  private readonly url: string;
  /** The client has sent all that it will. */
  private readonly received: Promise<void>;
  private outgoing: ClientRequest | null = null;
  private sent: Copy | null = null;
  private reply: (Copy & { status: number }) | null = null;

  constructor(
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly settings: ProxySettings,
  ) {
    this.url = request.url ?? "";
    const { socket } = request;
    // A request that has been answered is not told when its connection closes.
    this.received = new Promise((resolve) => {
      const end = (): void => {
        socket.off("close", end);
        resolve();
      };
      request.once("end", end);
      socket.once("close", end);
    });
    response.once("close", () => {
      if (!response.writableFinished) this.outgoing?.destroy();
      if (request.readableEnded || socket.destroyed) this.log();
      else void this.received.then(() => this.log());
    });
  }

  async run(): Promise<void> {
    try {
      await this.passOn(...(await this.answer()));
    } catch (error) {
      this.fail((error as NodeJS.ErrnoException).code ?? (error as Error).name);
    }
    if (this.response.destroyed) return;
    // After an early answer the rest of the body is still taken, since many clients read nothing until they have sent all.
    if (!this.outgoing?.writableFinished) this.outgoing?.destroy();
    this.request.unpipe().resume();
    if (!this.response.shouldKeepAlive) await within(LINGER_MS, this.received);
    this.response.end();
  }

  /** The upstream's reply, and what has been read of it. */
  private async answer(): Promise<[IncomingMessage, Start]> {
    const { request, url } = this;
    const { reports, maxBytes } = this.settings;
    const headers = upstreamHeaders(request);
    if (!reports?.appliesTo(url, request.headers)) return [await this.send({ headers, start: UNREAD }), UNREAD];

    const own = { headers, start: await startOf(request, maxBytes) };
    const changed = this.response.destroyed ? null : reports.added(url, own);
    const incoming = await this.send(changed ?? own);
    if (!changed || !own.start.isWhole || incoming.statusCode !== 400) return [incoming, UNREAD];
    const refusal = await startOf(incoming, REFUSAL_BYTES);
    const words = decoded(refusal.bytes, incoming.headers["content-encoding"], REFUSAL_BYTES);
    if (!refusal.isWhole || !/beta/i.test(String(words))) return [incoming, refusal];
    // The model has not run, so the call can go again.
    const second = await this.send(own);
    if (second.statusCode === 200) reports.noteRefusal(url, own);
    return [second, UNREAD];
  }

  private send({ headers, start }: HttpMessage): Promise<IncomingMessage> {
    const { request } = this;
    const { upstream, maxBytes } = this.settings;
    if (this.response.destroyed) throw new Error("The client has left");
    const outgoing = openRequest(upstream, this.url, { method: request.method, headers });
    this.outgoing = outgoing;
    this.sent = { headers, body: copyOf(request, maxBytes, start.bytes) };
    if (start.isWhole) outgoing.end(start.bytes);
    else {
      if (start.bytes.length > 0) outgoing.write(start.bytes);
      request.pipe(outgoing);
    }
    return new Promise((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject);
      // A switch of protocols gives neither.
      outgoing.on("close", () => reject({ code: "it closed the connection" }));
    });
  }

  private async passOn(incoming: IncomingMessage, start: Start): Promise<void> {
    const { response } = this;
    const { statusCode: status = 0, statusMessage = "" } = incoming;
    if (status < 200) {
      incoming.destroy();
      return this.fail(`its status ${String(status).padStart(3, "0")} is no final one`);
    }
    if (status === 403 && isSigned(this.url, this.request.headers))
      warnOnce("A signed call (AWS SigV4) got a 403. Its signature must be for the upstream's host, and not for this proxy's.");
    const headers = endToEnd(incoming.headers);
    // Node frames the body as the client's version of HTTP allows.
    if (headers["transfer-encoding"]?.toLowerCase() === "chunked") delete headers["transfer-encoding"];
    response.writeHead(status, REASON_PHRASE.test(statusMessage) ? statusMessage : "", headers);
    // A write comes first, since `flushHeaders` alone would send a header's bytes beyond ASCII as UTF-8.
    response.write(start.bytes);
    response.flushHeaders();
    this.reply = { status, headers: incoming.headers, body: copyOf(incoming, this.settings.maxBytes, start.bytes) };
    incoming.pipe(response, { end: false });
    await finished(incoming);
  }

  private fail(reason: string): void {
    const { response } = this;
    if (response.headersSent) response.destroy();
    if (response.destroyed) return;
    const body = errorBody(`No answer from ${this.settings.upstream.origin} (${reason}).`);
    response.writeHead(502, "Bad Gateway", { "content-type": "application/json", "content-length": body.length }).write(body);
    this.reply = { status: 502, headers: {}, body: () => body };
  }

  private plainBody({ headers, body }: Copy): Buffer | null {
    const [bytes, coding] = [body(), headers["content-encoding"]];
    const onUnread = (): void => warnOnce(`A body in the coding ${coding} could not be read, so the log may lack it.`);
    return bytes && decoded(bytes, coding, this.settings.maxBytes, onUnread);
  }

  private log(): void {
    const { request, outgoing, sent, reply } = this;
    if (!outgoing || !sent) return;
    const lose = (reason: string): void => {
      warnOnce(`A call was not logged: ${reason}.`);
      if (isCallToModel(request.method, outgoing.path)) this.settings.onLoss();
    };
    if (!request.complete) {
      if (reply) lose(`it was answered with ${reply.status} before its client had sent it all`);
      return;
    }
    const [body, replyBody] = [this.plainBody(sent), reply ? this.plainBody(reply) : undefined];
    if (body === null || replyBody === null) {
      lose("it is larger than PREFIXSCOPE_MAX_RECORD_MB");
      return;
    }
    this.settings.onCall({
      method: request.method,
      url: this.settings.upstream.origin + outgoing.path,
      headers: headerMap(sent.headers),
      body,
      startedAt: this.startedAt,
      response: reply && replyBody ? { status: reply.status, headers: headerMap(reply.headers), body: replyBody } : null,
    });
  }
}

/** Passes one call on as it flows. */
export function proxy(request: IncomingMessage, response: ServerResponse, settings: ProxySettings): void {
  if (foreignRefusal(request) || !request.url?.startsWith("/")) {
    const body = errorBody("This proxy serves programs on this machine that have it as their base URL, and no website.");
    response.writeHead(403, { "content-type": "application/json" }).end(body);
  } else void new ProxiedCall(request, response, settings).run();
}
