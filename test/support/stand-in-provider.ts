import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect, createServer as createTcpServer } from "node:net";
import { onTestFinished } from "vitest";

/** A server on loopback that stands for a provider or another service. It counts connections, so a TLS handshake shows too. */
export async function startStandIn(identity?: { key: Buffer; cert: Buffer }) {
  const seen = { connections: 0, requests: [] as string[] };
  const server = (identity ? createTlsServer(identity) : createServer())
    .on("request", (request, response) => {
      seen.requests.push(`${request.method} ${request.url}`);
      request.resume().on("end", () => response.end("sunny"));
    })
    .on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `${identity ? "https" : "http"}://${host}`, seen, server };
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

/** A SOCKS5 proxy with no sign-in, which leads every connection to `targetPort` on loopback. Returns its URL. */
export async function startSocksProxy(targetPort: number): Promise<string> {
  const server = createTcpServer(async (client) => {
    client.on("error", () => {});
    await once(client, "data");
    client.write(Buffer.from([5, 0]));
    await once(client, "data");
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    client.pipe(connect(targetPort, "127.0.0.1").on("error", () => {})).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `socks5://127.0.0.1:${server.address().port}`;
}
