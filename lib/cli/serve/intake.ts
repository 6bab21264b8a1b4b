import type { IncomingMessage, ServerResponse } from "node:http";
import { INTAKE_ROUTES } from "@/lib/server/intake-routes";
import type { Incoming } from "@/lib/server/route";

function incoming(request: IncomingMessage, response: ServerResponse): Incoming {
  const cancelled = new AbortController();
  response.once("close", () => response.writableFinished || cancelled.abort());
  return {
    method: "POST",
    url: `http://${request.headers.host}${request.url}`,
    headers: new Headers(Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)])),
    signal: cancelled.signal,
    // Ending the body early would close the connection before a refusal is sent.
    body: request.iterator({ destroyOnReturn: false }),
  };
}

async function send(answer: Response, response: ServerResponse): Promise<void> {
  const body = Buffer.from(await answer.arrayBuffer());
  response.writeHead(answer.status, { ...Object.fromEntries(answer.headers), "content-length": body.length }).end(body);
}

/** Null where the request is for another route. */
export function serveIntake(request: IncomingMessage, response: ServerResponse): Promise<void> | null {
  const handler = INTAKE_ROUTES.get(request.url?.replace(/\/?(\?.*)?$/s, "") ?? "");
  if (!handler) return null;
  if (request.method !== "POST") return send(new Response(null, { status: 405, headers: { allow: "POST" } }), response);
  return handler(incoming(request, response), { params: Promise.resolve({}) }).then((answer) => send(answer, response));
}
