import { type EventEmitter, once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6, type Server as NetServer } from "node:net";

/** The HTTP server behind `serve` and `record`. */
export interface HttpServer {
  server: Server;
  port: number;
  /** The address to give to clients, such as `http://127.0.0.1:3000`. */
  origin: string;
  /** Starts passing requests to the listener. Until then, every request gets a 503. */
  open(listener: RequestListener): void;
  /** Waits until the GET requests that are open now have ended, for `ms` at most. */
  waitForPageLoads(ms: number): Promise<void>;
  /** Stops accepting requests, and waits for the open ones for `graceMs` at most. Then closes their connections. */
  drain(graceMs: number): Promise<void>;
}

const IDLE_TIMEOUT_MS = 10 * 60_000;

const answerStillStarting: RequestListener = (_request, response) => {
  response.writeHead(503, { "content-type": "application/json", "retry-after": "1" });
  response.end(JSON.stringify({ error: { code: "starting", message: "The server is starting. Try again in a moment." } }));
};

function describeListenFailure(code: string | undefined, host: string, port: number): string {
  if (code === "EADDRINUSE") return `Port ${port} is in use. Stop what listens there, or choose another with --port.`;
  return `Cannot listen on ${host}, port ${port} (${code}). Check --host and --port.`;
}

/** Makes the server listen, and returns its port, which is a free one if `wantedPort` is 0. */
export async function bindPort(server: NetServer, host: string, wantedPort: number): Promise<number> {
  await once(server.listen(wantedPort, host), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new Error(describeListenFailure(error.code, host, wantedPort));
  });
  return (server.address() as AddressInfo).port;
}

/** Waits until every response has closed, for `ms` at most. */
export async function waitUntilClosed(responses: EventEmitter[], ms: number): Promise<void> {
  await Promise.allSettled(responses.map((response) => once(response, "close", { signal: AbortSignal.timeout(ms) })));
}

/** Listens on the port, or on a free port if `wantedPort` is 0. */
export async function listen(host: string, wantedPort: number): Promise<HttpServer> {
  let listener = answerStillStarting;
  const openResponses = new Set<ServerResponse>();
  // An upload may take hours, so a request has no total timeout: only slow headers or an idle connection end it. Keep-alive
  // outlasts the minute for which a reverse proxy usually reuses a connection.
  const server = createServer({ requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000 }, (request, response) => {
    openResponses.add(response);
    response.once("close", () => {
      openResponses.delete(response);
      // `server.close` ends only the connections that are idle at that moment. The others would go on taking requests.
      if (!server.listening) request.socket.end();
      if (!server.listening && openResponses.size === 0) server.closeAllConnections();
    });
    // A browser reads no response until it has sent its whole request. So the rest of a refused upload is read and discarded.
    response.once("finish", () => {
      if (!request.complete) request.removeAllListeners("readable").resume();
    });
    listener(request, response);
  }).setTimeout(IDLE_TIMEOUT_MS);

  const port = await bindPort(server, host, wantedPort);
  const reachableHost = host === "0.0.0.0" || host === "::" ? "localhost" : host;

  return {
    server,
    port,
    origin: `http://${isIPv6(reachableHost) ? `[${reachableHost}]` : reachableHost}:${port}`,
    open(readyListener: RequestListener): void {
      listener = readyListener;
    },
    async waitForPageLoads(ms: number): Promise<void> {
      const pageLoads = [...openResponses].filter(({ req }) => req.method === "GET");
      await waitUntilClosed(pageLoads, ms);
    },
    async drain(graceMs: number): Promise<void> {
      const closed = once(server.close(), "close");
      const deadline = setTimeout(() => server.closeAllConnections(), openResponses.size === 0 ? 0 : graceMs);
      await closed;
      clearTimeout(deadline);
      // The server emits `close` a moment before the responses that were cut off do, and `record` logs a call only on that later
      // event.
      await waitUntilClosed([...openResponses], 1000);
    },
  };
}
