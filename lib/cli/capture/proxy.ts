import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import type { CapturedCall } from "@/lib/import/captured-call";
import { routeOf } from "@/lib/model/api-route";
import { BETAS, opens } from "@/lib/model/betas";
import { foreignRefusal } from "@/lib/server/guard";
import { warnOnce } from "../terminal";
import { headerMap, listOf } from "./http-headers";
import { openRequest } from "./open-request";

export interface ProxySettings {
  upstream: URL;
  reportMismatches: boolean;
  /** A larger body is passed on, but not kept for the log. */
  maxBytes: number;
  /** Called when the exchange has ended, whole or not. */
  onCall(call: CapturedCall): void;
}

/** These concern one connection, not the message. */
const HOP_BY_HOP = /^(?:host|connection|keep-alive|proxy-[\w-]+|te|trailer|upgrade|expect)$/;

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

function upstreamHeaders(request: IncomingMessage, { reportMismatches }: ProxySettings): IncomingHttpHeaders {
  const headers = endToEnd(request.headers);
  // Node 20 cannot read zstd, so a reply in it could not be logged.
  if (headers["accept-encoding"]?.includes("zstd")) {
    const others = listOf(headers["accept-encoding"]).filter((coding) => !coding.startsWith("zstd"));
    headers["accept-encoding"] = others.join(", ") || "identity";
  }
  const betas = listOf(headers["anthropic-beta"]);
  if (reportMismatches && routeOf(request.url ?? "").kind === "messages" && !opens(betas, BETAS.bindingControls)) {
    headers["anthropic-beta"] = [...betas, BETAS.bindingControls].join(",");
  }
  return headers;
}

/** Keeps a copy of what flows by. The copy is null once it is too large. */
function copyOf(message: IncomingMessage, maxBytes: number): () => Buffer | null {
  const chunks: Buffer[] = [];
  let length = 0;
  message.on("data", (chunk: Buffer) => {
    length += chunk.length;
    if (length <= maxBytes) chunks.push(chunk);
    else chunks.length = 0;
  });
  return () => (length <= maxBytes ? Buffer.concat(chunks) : null);
}

/** In the API's own shape, so that the client's SDK shows the message. */
function fail(response: ServerResponse, status: number, message: string): Buffer {
  const body = Buffer.from(JSON.stringify({ type: "error", error: { type: "api_error", message: `prefixscope: ${message}` } }));
  response.writeHead(status, { "content-type": "application/json" }).end(body);
  return body;
}

/** Passes one call on as it flows. Where either side breaks off, so does the other. */
export function proxy(request: IncomingMessage, response: ServerResponse, settings: ProxySettings): void {
  const { upstream, maxBytes, onCall } = settings;
  const refusal = foreignRefusal(request);
  if (refusal || !request.url?.startsWith("/")) {
    fail(response, 403, "This proxy serves programs on this machine that have it as their base URL, and no website.");
    return;
  }
  const startedAt = Date.now();
  const headers = upstreamHeaders(request, settings);
  const outgoing = openRequest(upstream, request.url, { method: request.method, headers });
  let reply: { status: number; headers: Map<string, string>; body: () => Buffer | null } | null = null;

  outgoing.on("response", (incoming) => {
    const status = incoming.statusCode ?? 502;
    response.writeHead(status, endToEnd(incoming.headers)).flushHeaders();
    pipeline(incoming, response, () => {});
    reply = { status, headers: headerMap(incoming.headers), body: copyOf(incoming, maxBytes) };
  });
  outgoing.on("error", ({ code }: NodeJS.ErrnoException) => {
    request.resume();
    if (response.headersSent || response.destroyed) return;
    const body = fail(response, 502, `No answer from ${upstream.origin} (${code}).`);
    reply = { status: 502, headers: new Map(), body: () => body };
  });
  request.pipe(outgoing);
  const sentBody = copyOf(request, maxBytes);

  response.on("close", () => {
    if (!response.writableFinished) outgoing.destroy();
    const [body, replyBody] = [sentBody(), reply?.body()];
    if (body === null || replyBody === null) warnOnce("A call was not logged: it is larger than PREFIXSCOPE_MAX_RECORD_MB.");
    if (body === null || replyBody === null || !request.complete) return;
    onCall({
      method: request.method,
      url: upstream.origin + outgoing.path,
      headers: headerMap(headers),
      body,
      startedAt,
      response: reply && replyBody ? { ...reply, body: replyBody } : null,
    });
  });
}
