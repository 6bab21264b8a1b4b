import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { dropped } from "./conversation";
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

/** A stand-in for the Messages API. It binds each block to the system prompt, and calls the first tool on two turns of three. */
export function messagesApi(): Handler {
  const systemOf = new Map<string, string>();
  const threads = new Map<string, object>();
  return (request, response, bytes) => {
    const sent = JSON.parse(String(bytes));
    const { system, tools, messages } = { ...threads.get(sent.thread?.previous_message_id), ...sent };
    const n = threads.size + 1;
    threads.set(`msg_${n}`, { system, tools });
    systemOf.set(`signature-${n}`, JSON.stringify(system));
    const stale = messages.flatMap(({ content: [first] }, index) =>
      first.signature && systemOf.get(first.signature) !== JSON.stringify(system) ? dropped(`messages.${index}.content.0`) : [],
    );
    const calls = tools && n % 3 !== 0;
    const reply = {
      id: `msg_${n}`,
      type: "message",
      role: "assistant",
      model: sent.model,
      content: [
        { type: "thinking", thinking: `Step ${n}.`, signature: `signature-${n}` },
        calls ? { type: "tool_use", id: `toolu_${n}`, name: tools[0].name, input: {} } : { type: "text", text: `Answer ${n}.` },
      ],
      stop_reason: calls ? "tool_use" : "end_turn",
      usage: { input_tokens: 10, output_tokens: 500 },
      ...(request.headers["anthropic-beta"]?.includes("thinking-binding-controls") && { input_transformations: stale }),
    };
    if (sent.stream) response.writeHead(200, { "content-type": "text/event-stream" }).end(sseOf(reply));
    else
      response
        .writeHead(200, { "content-type": "application/json", "content-encoding": "gzip" })
        .end(gzipSync(JSON.stringify(reply)));
  };
}
