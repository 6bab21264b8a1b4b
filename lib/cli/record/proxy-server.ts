import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { findCrossSiteError } from "@/lib/server/guard";
import type { HttpServer } from "../shared/http-server";
import { type ProxySettings, proxyRequest, refuseRequest } from "./proxy";
import { formatHttpHead, tunnelWebSocket } from "./websocket-tunnel";

/** Connects a listening server to the proxy: ordinary requests go to `proxy.ts`, and WebSockets to `websocket-tunnel.ts`. */

/** Returns the proxy that a request belongs to. Throws an error for the client if the request must not be forwarded. */
export type ProxyChooser = (request: IncomingMessage) => ProxySettings;

/** Returns null for a request that should get the answer of an ordinary one, which may be a refusal. */
function chooseTunnel(request: IncomingMessage, chooseProxy: ProxyChooser): ProxySettings | null {
  const { method, url, headers } = request;
  if (method !== "GET" || headers.upgrade?.toLowerCase() !== "websocket" || !url?.startsWith("/")) return null;
  // Any website can open a WebSocket and write to it, so the handshake gets the check of a POST.
  if (findCrossSiteError({ method: "POST", headers })) return null;
  try {
    return chooseProxy(request);
  } catch {
    return null;
  }
}

/** Starts forwarding. The result's `drain` is the server's, and also closes the WebSockets. */
export function serveProxy(http: HttpServer, chooseProxy: ProxyChooser): Pick<HttpServer, "drain"> {
  const tunnels = new Set<Duplex>();
  // A model may think for a long time without sending a byte. Any timeout is the client's choice.
  http.server.setTimeout(0);
  http.open((request, response) => {
    try {
      proxyRequest(request, response, chooseProxy(request));
    } catch (error) {
      refuseRequest(response, (error as Error).message);
    }
  });
  http.server.on("upgrade", (request, socket, bodyStart) => {
    socket.unshift(bodyStart);
    const settings = chooseTunnel(request, chooseProxy);
    if (!settings) {
      // Java and curl offer HTTP/2 with an ordinary call. The server reads the request again, without the offer.
      socket.unshift(
        formatHttpHead(`${request.method} ${request.url} HTTP/${request.httpVersion}`, request.rawHeaders, "upgrade"),
      );
      http.server.emit("connection", socket);
      return;
    }
    tunnels.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => tunnels.delete(socket));
    tunnelWebSocket(request, socket, settings);
  });
  return {
    drain(graceMs) {
      for (const socket of tunnels) socket.destroy();
      return http.drain(graceMs);
    },
  };
}
