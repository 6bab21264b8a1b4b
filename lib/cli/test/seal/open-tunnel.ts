import { once } from "node:events";
import type { ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import http from "node:http";
import https from "node:https";
import net, { type Socket } from "node:net";
import { getProxyForUrl } from "proxy-from-env";
import { SocksClient } from "socks";
import { isLoopback } from "@/lib/server/guard";

/** Connects to a host as the agent would have without the test: directly, or through the proxy that its environment names. */

const removeBrackets = (hostname: string): string => hostname.replace(/^\[|\]$/g, "");

/** Returns null if the agent would connect directly. */
export function findOwnProxy(target: URL): URL | null {
  const proxy = isLoopback(target.hostname) ? "" : getProxyForUrl(target.href);
  return proxy ? new URL(proxy) : null;
}

export const isSocksProxy = (proxy: URL): boolean => proxy.protocol.startsWith("socks");

/** Starts a request to an HTTP proxy, with the credentials in its URL. */
export function requestFromProxy(proxy: URL, options: RequestOptions): ClientRequest {
  const credentials = decodeURIComponent(`${proxy.username}:${proxy.password}`);
  const authorization = proxy.username ? { "proxy-authorization": `Basic ${Buffer.from(credentials).toString("base64")}` } : {};
  const headers = { ...options.headers, ...authorization } as RequestOptions["headers"];
  return (proxy.protocol === "https:" ? https : http).request(proxy.origin, { ...options, headers, agent: false });
}

async function connectThroughSocks(proxy: URL, host: string, port: number): Promise<Socket> {
  const { socket } = await SocksClient.createConnection({
    command: "connect",
    destination: { host, port },
    proxy: {
      type: proxy.protocol.startsWith("socks4") ? 4 : 5,
      host: removeBrackets(proxy.hostname),
      port: Number(proxy.port || 1080),
      userId: decodeURIComponent(proxy.username),
      password: decodeURIComponent(proxy.password),
    },
  });
  return socket;
}

export async function openTunnel(target: URL): Promise<Socket> {
  const host = removeBrackets(target.hostname);
  const port = Number(target.port || (target.protocol === "https:" ? 443 : 80));
  const proxy = findOwnProxy(target);
  if (!proxy) {
    const socket = net.connect({ host, port, allowHalfOpen: true });
    await once(socket, "connect");
    return socket;
  }
  if (isSocksProxy(proxy)) return connectThroughSocks(proxy, host, port);

  const authority = `${target.hostname}:${port}`;
  const request = requestFromProxy(proxy, { method: "CONNECT", path: authority, headers: { host: authority } }).end();
  const [{ statusCode }, socket, head] = (await once(request, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`The proxy answered ${statusCode}.`);
  }
  socket.unshift(head);
  return socket;
}
