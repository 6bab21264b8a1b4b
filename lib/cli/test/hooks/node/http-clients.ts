import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { isObject } from "@/lib/base/json";
import { CALL_HEADER, formatHostAndPort, formatUrlHost, type HookSettings, isAnsweredBySimulator } from "../contract";
import type { RecordCall } from "./call-records";

/**
 * Records the calls of clients that do not use `fetch`, such as axios and AWS's SDK. A client has signed its request by now, and a
 * signature covers only the headers that it lists.
 */

/** Returns where `request(url, options)` or `request(options)` connects to, or null for a Unix socket. */
function findRequestHost(request: http.ClientRequest, args: unknown[]): string | null {
  const [first] = args;
  const urlPort = typeof first === "string" || first instanceof URL ? new URL(first).port : "";
  const options = args.find((arg) => isObject(arg) && !(arg instanceof URL)) as http.RequestOptions | undefined;
  if (options?.socketPath) return null;
  const port = options?.port || urlPort || options?.defaultPort || (request.protocol === "https:" ? 443 : 80);
  return formatHostAndPort(request.host, port);
}

function watchHttp1(settings: HookSettings, recordCall: RecordCall): void {
  for (const client of [http, https]) {
    client.request = new Proxy(client.request, {
      apply(start, receiver, args: unknown[]): http.ClientRequest {
        const request: http.ClientRequest = Reflect.apply(start, receiver, args);
        const host = request.method === "POST" && !request.headersSent ? findRequestHost(request, args) : null;
        const callId = host !== null && isAnsweredBySimulator(settings, host) && recordCall();
        if (callId) request.setHeader(CALL_HEADER, callId);
        return request;
      },
    });
  }
}

function watchHttp2(settings: HookSettings, recordCall: RecordCall): void {
  http2.connect = new Proxy(http2.connect, {
    apply(connect, receiver, args: unknown[]): http2.ClientHttp2Session {
      const session: http2.ClientHttp2Session = Reflect.apply(connect, receiver, args);
      const [address] = args;
      const isUrl = typeof address === "string" || address instanceof URL;
      if (!isUrl || !isAnsweredBySimulator(settings, formatUrlHost(new URL(address)))) return session;
      const { request } = session;
      session.request = (headers, ...rest): http2.ClientHttp2Stream => {
        const callId = headers?.[":method"] === "POST" && recordCall();
        return request.call(session, callId ? { ...headers, [CALL_HEADER]: callId } : headers, ...rest);
      };
      return session;
    },
  });
}

export function watchHttpClients(settings: HookSettings, recordCall: RecordCall): void {
  watchHttp1(settings, recordCall);
  watchHttp2(settings, recordCall);
}
