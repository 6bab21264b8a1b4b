import type { IncomingMessage, ServerResponse } from "node:http";
import { INTAKE_ROUTES } from "@/lib/server/intake-routes";
import type { IncomingRequest } from "@/lib/server/route";

/** Adapts Node's request to what an upload route needs. */
function toIncomingRequest(request: IncomingMessage, response: ServerResponse): IncomingRequest {
  const cancelled = new AbortController();
  response.once("close", () => {
    if (!response.writableFinished) cancelled.abort();
  });
  return {
    method: "POST",
    url: `http://${request.headers.host}${request.url}`,
    headers: new Headers(Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)])),
    signal: cancelled.signal,
    // By default, a route that stops reading would destroy the connection before its error response is sent.
    body: request.iterator({ destroyOnReturn: false }),
  };
}

async function send(answer: Response, response: ServerResponse): Promise<void> {
  const body = Buffer.from(await answer.arrayBuffer());
  response.writeHead(answer.status, { ...Object.fromEntries(answer.headers), "content-length": body.length }).end(body);
}

/** Serves the routes that take uploads, bypassing Next. Returns null for any other route. */
export function serveIntake(request: IncomingMessage, response: ServerResponse): Promise<void> | null {
  const path = request.url?.replace(/\/?(\?.*)?$/s, "") ?? "";
  const handler = INTAKE_ROUTES.get(path);
  if (!handler) return null;
  if (request.method !== "POST") return send(new Response(null, { status: 405, headers: { allow: "POST" } }), response);
  const answering = handler(toIncomingRequest(request, response), { params: Promise.resolve({}) });
  return answering.then((answer) => send(answer, response));
}
