import type { IncomingHttpHeaders } from "node:http";

/** Splits a header such as `gzip, br` into its items. A missing header gives an empty list. */
export function splitHeaderList(value: string | string[] | undefined): string[] {
  const items = String(value ?? "").split(",");
  return items.map((item) => item.trim()).filter((item) => item !== "");
}

export function toHeaderMap(headers: IncomingHttpHeaders): Map<string, string> {
  return new Map(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}

/** The headers that describe one connection and not the message, so that a proxy must not forward them. */
const HOP_BY_HOP = /^(?:host|connection|keep-alive|proxy-[\w-]+|te|trailer|upgrade|expect)$/;
/** `Connection` may not remove these. Without them, the next server would read the body as another request (request smuggling). */
const FRAMING = /^(?:content-length|transfer-encoding)$/;

/** Removes the standard hop-by-hop headers, and any that the `Connection` header names. */
export function removeHopByHopHeaders(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const named = splitHeaderList(headers.connection?.toLowerCase()).filter((name) => !FRAMING.test(name));
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !named.includes(name)));
}

/** AWS's SigV4 signature covers the body and any header that the client chose, so nothing in such a request may be changed. */
export function isAwsSigned(url: string, { authorization }: IncomingHttpHeaders): boolean {
  return /^AWS4-/i.test(authorization ?? "") || /[?&]x-amz-signature=/i.test(url);
}
