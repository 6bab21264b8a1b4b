import http, { type ClientRequest, type RequestOptions } from "node:http";
import https from "node:https";

/**
 * A request for `path` below `base`, whose host no path can change.
 * Not `fetch`, which decompresses, adds headers of its own and gives up on a reply after five minutes.
 */
export function openRequest(base: URL, path: string, options: RequestOptions): ClientRequest {
  return (base.protocol === "https:" ? https : http).request(base, { ...options, path: base.pathname.replace(/\/$/, "") + path });
}
