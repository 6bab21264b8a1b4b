import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";
import { sseOf } from "./wire";

type Handler = (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown;

/** An HTTP server on a free loopback port, which keeps what it was sent. */
export async function loopback(handler: Handler) {
  const received: { url: string; headers: IncomingMessage["headers"]; body: Buffer }[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => null);
    if (!body) return;
    received.push({ url: request.url, headers: request.headers, body });
    handler(request, response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close().closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, received, close };
}

/** The simulated API over HTTP. Its model calls the tool `look_up`, where there are tools or a thread, on two turns of three. */
export function messagesApi(account: "new" | "old" = "new"): Handler {
  const api = new SimulatedApi(BUILT_IN_MODELS, account);
  let n = 0;
  return (request, response, bytes) => {
    const sent = JSON.parse(String(bytes));
    const calls = ++n % 3 !== 0 && (sent.tools || sent.thread);
    const content = [
      { type: "thinking", thinking: `Step ${n}.` },
      calls ? { type: "tool_use", id: `toolu_${n}`, name: "look_up", input: {} } : { type: "text", text: `Answer ${n}.` },
    ];
    const betas = String(request.headers["anthropic-beta"]).split(",");
    const { status, body } = api.respond({ body: sent, betas, at: Date.now() }, () => ({
      id: `${n}`,
      content,
      thinkingTokens: 500,
    }));
    if (sent.stream && status === 200) response.writeHead(200, { "content-type": "text/event-stream" }).end(sseOf(body));
    else
      response
        .writeHead(status, { "content-type": "application/json", "content-encoding": "gzip" })
        .end(gzipSync(JSON.stringify(body)));
  };
}
