import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { onTestFinished } from "vitest";

/** A server on loopback that stands for a provider or another service. It counts connections, so a TLS handshake shows too. */
export async function startStandIn() {
  const seen = { connections: 0, requests: [] as string[] };
  const server = createServer((request, response) => {
    seen.requests.push(`${request.method} ${request.url}`);
    request.resume().on("end", () => response.end("sunny"));
  }).on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, seen, server };
}

/** A company's forward proxy. It answers plain requests itself, and leads every tunnel to `tunnelPort` on loopback. */
export async function startCompanyProxy(tunnelPort: number) {
  const proxy = await startStandIn();
  proxy.server.on("connect", (request, client) => {
    proxy.seen.requests.push(`CONNECT ${request.url} ${request.headers["proxy-authorization"]}`);
    const server = connect(tunnelPort, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const socket of [client, server]) socket.on("error", () => {});
    client.pipe(server).pipe(client);
  });
  return proxy;
}
