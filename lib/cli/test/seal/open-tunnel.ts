import { once } from "node:events";
import type { ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import http from "node:http";
import https from "node:https";
import net, { type Socket } from "node:net";

import { SocksClient } from "socks";
import { buildProxyAuthorization, findCompanyProxy, isSocksProxy, removeBrackets } from "../../shared/company-proxy";

/** Connects to a host as the agent would have without the test: directly, or through the proxy that its environment names. */

/** Starts a request to an HTTP proxy, with the credentials in its URL. */
export function requestFromProxy(proxy: URL, options: RequestOptions): ClientRequest {
  const headers = { ...options.headers, ...buildProxyAuthorization(proxy) } as RequestOptions["headers"];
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
  const proxy = findCompanyProxy(target, process.env);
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
