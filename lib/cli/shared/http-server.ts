import { once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";

export interface HttpServer {
  server: Server;
  port: number;
  origin: string;
  /** Until this is called, every request gets a 503. */
  open(listener: RequestListener): void;
  /** Resolves when no page is being served, or after `ms`. */
  lull(ms: number): Promise<void>;
  /** Takes no more requests and waits for those under way, for `graceMs` at most. */
  drain(graceMs: number): Promise<void>;
}

const SILENCE_MS = 10 * 60_000;

const starting: RequestListener = (_request, response) => {
  response.writeHead(503, { "content-type": "application/json", "retry-after": "1" });
  response.end(JSON.stringify({ error: { code: "starting", message: "The server is starting. Try again in a moment." } }));
};

function listenFailure(code: string | undefined, host: string, port: number): string {
  if (code === "EADDRINUSE") return `Port ${port} is in use. Stop what listens there, or choose another with --port.`;
  return `Cannot listen on ${host}, port ${port} (${code}). Check --host and --port.`;
}

async function allClosed(responses: ServerResponse[], ms: number): Promise<void> {
  await Promise.allSettled(responses.map((response) => once(response, "close", { signal: AbortSignal.timeout(ms) })));
}

export async function listen(host: string, wantedPort: number): Promise<HttpServer> {
  let listener = starting;
  const underWay = new Set<ServerResponse>();
  // An upload may take hours, so only slow headers and silence end a request. Idle connections outlast a proxy's usual minute.
  const server = createServer({ requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000 }, (request, response) => {
    underWay.add(response);
    response.once("close", () => {
      underWay.delete(response);
      // `close` ends only the connections that are idle at that moment. The others would go on taking requests.
      if (!server.listening) request.socket.end();
      if (!server.listening && underWay.size === 0) server.closeAllConnections();
    });
    // A browser reads no reply until it has sent all, so the rest of an upload that was refused is taken and dropped.
    response.once("finish", () => request.complete || request.removeAllListeners("readable").resume());
    listener(request, response);
  }).setTimeout(SILENCE_MS);

  await once(server.listen(wantedPort, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new Error(listenFailure(error.code, host, wantedPort));
  });
  const { port } = server.address() as AddressInfo;
  const reachable = host === "0.0.0.0" || host === "::" ? "localhost" : host;

  return {
    server,
    port,
    origin: `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`,
    open(ready: RequestListener): void {
      listener = ready;
    },
    async lull(ms: number): Promise<void> {
      const pages = [...underWay].filter(({ req }) => req.method === "GET");
      await allClosed(pages, ms);
    },
    async drain(graceMs: number): Promise<void> {
      const closed = once(server.close(), "close");
      const deadline = setTimeout(() => server.closeAllConnections(), underWay.size === 0 ? 0 : graceMs);
      await closed;
      clearTimeout(deadline);
      // The server closes a moment before the responses that were cut off, and `record` logs a call only then.
      await allClosed([...underWay], 1000);
    },
  };
}
