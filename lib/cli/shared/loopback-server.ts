import { once } from "node:events";
import { createServer as createHttp1Server, type IncomingHttpHeaders, type OutgoingHttpHeaders } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { createServer as createTcpServer, type Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { bindPort, waitUntilClosed } from "./http-server";

/**
 * Serves HTTP/1.1 and cleartext HTTP/2 on one port of 127.0.0.1. AWS's JavaScript SDK speaks HTTP/2 to Bedrock even at an `http://`
 * address, and does not negotiate it. Node has no server for both without TLS, so each connection goes to one of two servers, by its
 * first bytes: `PRI * HTTP/2.0` opens every HTTP/2 connection and no HTTP/1.1 request.
 */

/** What the requests of both versions have in common. */
export interface LoopbackRequest extends Readable {
  method?: string;
  url?: string;
  headers: IncomingHttpHeaders;
}

/** What the responses of both versions have in common. */
export interface LoopbackResponse extends Writable {
  writeHead(status: number, headers: OutgoingHttpHeaders): unknown;
}

export interface LoopbackServer {
  /** The address to give to clients, such as `http://127.0.0.1:8787`. */
  origin: string;
  port: number;
  /** Stops accepting connections, and waits for the open requests for `graceMs` at most. Then closes every connection. */
  drain(graceMs: number): Promise<void>;
}

const HOST = "127.0.0.1";
const HTTP2_PREFACE = "PRI * HTTP/2.0";
/** Node's default of 10 MB resets the streams of a connection that carries several long replies. */
const HTTP2_SESSION_MEGABYTES = 512;

/** Calls back once the first bytes show the version, with the socket paused and those bytes put back. */
function detectVersion(socket: Socket, onDetected: (isHttp2: boolean) => void): void {
  let head = Buffer.alloc(0);
  const closeUnused = (): void => void socket.destroy();
  const readHead = (chunk: Buffer): void => {
    head = Buffer.concat([head, chunk]);
    const start = head.toString("latin1", 0, HTTP2_PREFACE.length);
    if (start !== HTTP2_PREFACE && HTTP2_PREFACE.startsWith(start)) return;
    socket.pause().off("data", readHead).off("end", closeUnused).unshift(head);
    onDetected(start === HTTP2_PREFACE);
  };
  socket.on("data", readHead).on("end", closeUnused).on("error", closeUnused);
}

/** Listens on the port, or on a free port if `wantedPort` is 0. */
export async function listenOnLoopback(
  wantedPort: number,
  listener: (request: LoopbackRequest, response: LoopbackResponse) => void,
): Promise<LoopbackServer> {
  const sockets = new Set<Socket>();
  const openResponses = new Set<LoopbackResponse>();
  const serve = (request: LoopbackRequest, response: LoopbackResponse): void => {
    openResponses.add(response);
    response.once("close", () => openResponses.delete(response));
    listener(request, response);
  };
  // An idle connection stays open. Closing it could race with the agent's next call, after a slow tool.
  const http1 = createHttp1Server({ keepAliveTimeout: 0 }, serve);
  const http2 = createHttp2Server({ maxSessionMemory: HTTP2_SESSION_MEGABYTES }, serve);
  const tcp = createTcpServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
    detectVersion(socket, (isHttp2) => {
      (isHttp2 ? http2 : http1).emit("connection", socket);
      // The HTTP/2 server reads the bytes that were put back by itself.
      if (!isHttp2) socket.resume();
    });
  });
  const port = await bindPort(tcp, HOST, wantedPort);

  return {
    origin: `http://${HOST}:${port}`,
    port,
    async drain(graceMs: number): Promise<void> {
      const closed = once(tcp.close(), "close");
      await waitUntilClosed([...openResponses], graceMs);
      for (const socket of sockets) socket.destroy();
      await closed;
      // A request that was cut off must be counted as turned away before the caller reads the log.
      await waitUntilClosed([...openResponses], 1000);
    },
  };
}
