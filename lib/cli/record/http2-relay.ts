import { request as startRequest } from "node:http";
import { pipeline } from "node:stream";
import { type LoopbackServer, listenOnLoopback } from "../shared/loopback-server";
import { removeHopByHopHeaders } from "./http-headers";

/**
 * AWS's JavaScript SDK speaks only HTTP/2 to Bedrock, and the proxy only HTTP/1.1. This server takes either on a free port, and
 * passes each request on to the proxy on `proxyPort`. If one side breaks off, it breaks off the other.
 */
export function listenForHttp2(proxyPort: number): Promise<LoopbackServer> {
  return listenOnLoopback(0, (request, response) => {
    const { method, url: path, headers: sent } = request;
    const ordinary = Object.entries(removeHopByHopHeaders(sent)).filter(([name]) => !name.startsWith(":"));
    // The proxy needs the client's own `Host`, to refuse websites.
    const headers = { ...Object.fromEntries(ordinary), host: String(sent[":authority"] ?? sent.host) };
    const relayed = startRequest({ host: "127.0.0.1", port: proxyPort, method, path, headers }, (reply) => {
      const { "transfer-encoding": _framing, ...replyHeaders } = removeHopByHopHeaders(reply.headers);
      response.writeHead(reply.statusCode ?? 502, replyHeaders);
      pipeline(reply, response, () => {});
    });
    relayed.on("error", (error) => response.destroy(error));
    response.once("close", () => relayed.destroy());
    request.pipe(relayed);
  });
}
