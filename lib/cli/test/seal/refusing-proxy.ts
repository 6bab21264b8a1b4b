import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { isIP, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import tls from "node:tls";
import { removeHopByHopHeaders } from "../../record/http-headers";
import { findCompanyProxy, isSocksProxy, removeBrackets } from "../../shared/company-proxy";
import { listen } from "../../shared/http-server";
import { describeRefusedCall, formatUrlHost, looksLikeModelCall } from "../hooks/contract";
import { type HostRules, MODEL_PATH_PATTERN } from "./host-rules";
import { openTunnel, requestFromProxy } from "./open-tunnel";

/**
 * The forward proxy that `HTTP_PROXY` and `HTTPS_PROXY` name during a test. It is for programs that have no start-up hook.
 *
 * Example: `curl https://api.anthropic.com/v1/messages` asks for a tunnel to `api.anthropic.com:443`, and gets a 403 before any
 * connection is made. `curl https://example.com` gets its tunnel, and the proxy never sees inside it.
 *
 * Invariant: every refusal is reported, so the run fails even if the agent hides the error.
 */

export interface RefusingProxy {
  origin: string;
  port: number;
  close(): Promise<void>;
}

function startTls(socket: Socket, target: URL): Socket {
  const host = removeBrackets(target.hostname);
  return tls.connect({ socket, host, ...(!isIP(host) && { servername: host }) });
}

async function startForwarding(request: IncomingMessage, target: URL): Promise<ClientRequest> {
  const { method } = request;
  const headers = { ...removeHopByHopHeaders(request.headers), host: request.headers.host ?? target.host };
  const ownProxy = findCompanyProxy(target, process.env);
  // Proxies often allow tunnels only to port 443, so a plain request is passed on as it came.
  if (ownProxy && !isSocksProxy(ownProxy)) return requestFromProxy(ownProxy, { method, headers, path: request.url });
  const tunnel = await openTunnel(target);
  // Some clients, such as axios, leave even the TLS to the proxy.
  const socket = target.protocol === "https:" ? startTls(tunnel, target) : tunnel;
  const path = request.url?.replace(/^\w+:\/\/[^/?]*\/?/, "/");
  return http.request({ method, headers, path, createConnection: () => socket });
}

async function forwardRequest(request: IncomingMessage, response: ServerResponse, target: URL): Promise<void> {
  const forwarded = await startForwarding(request, target);
  response.once("close", () => forwarded.destroy());
  request.pipe(forwarded.on("error", () => {}));
  const [reply] = (await once(forwarded, "response")) as [IncomingMessage];
  response.writeHead(reply.statusCode ?? 502, removeHopByHopHeaders(reply.headers)).flushHeaders();
  await pipeline(reply, response);
}

async function forwardTunnel(client: Socket, head: Buffer, target: URL): Promise<void> {
  const server = await openTunnel(target);
  client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
  server.write(head);
  await pipeline(client, server, client).finally(() => server.destroy());
}

export async function startRefusingProxy(hosts: HostRules, onRefusal: (host: string) => void): Promise<RefusingProxy> {
  const { server, origin, port, open, drain } = await listen("127.0.0.1", 0);
  // The agent's own timeouts are the only ones.
  server.setTimeout(0);
  const tunnels = new Set<Socket>();

  open((request, response) => {
    const { url = "", method = "", headers } = request;
    if (!/^https?:/i.test(url) || !URL.canParse(url)) return void response.writeHead(400).end("This is a forward proxy.");
    const target = new URL(url);
    const host = formatUrlHost(target);
    const kind = hosts.classify(host);
    const call = { method, path: target.pathname, hasAnthropicVersion: "anthropic-version" in headers };
    if (kind === "provider" || (kind === undefined && looksLikeModelCall({ modelPathPattern: MODEL_PATH_PATTERN }, call))) {
      onRefusal(host);
      return void response.writeHead(403).end(describeRefusedCall(host));
    }
    // A client that cannot reach a host expects a broken connection, and would take a 502 for the host's answer.
    forwardRequest(request, response, target).catch(() => response.destroy());
  });

  server.on("connect", ({ url = "" }: IncomingMessage, client: Socket, head: Buffer) => {
    tunnels.add(client);
    client.on("error", () => {}).once("close", () => tunnels.delete(client));
    if (!URL.canParse(`https://${url}`)) return void client.end("HTTP/1.1 400 Bad Request\r\n\r\n");
    const target = new URL(`https://${url}`);
    const host = formatUrlHost(target);
    if (hosts.classify(host) === "provider") {
      onRefusal(host);
      return void client.end(`HTTP/1.1 403 ${describeRefusedCall(host)}\r\n\r\n`);
    }
    forwardTunnel(client, head, target).catch(() => client.destroy());
  });

  return {
    origin,
    port,
    async close(): Promise<void> {
      for (const tunnel of tunnels) tunnel.destroy();
      await drain(0);
    },
  };
}
