import type { IncomingHttpHeaders } from "node:http";

export const listOf = (value: string | string[] | undefined): string[] =>
  String(value ?? "")
    .split(",")
    .flatMap((item) => item.trim() || []);

export const headerMap = (headers: IncomingHttpHeaders): Map<string, string> =>
  new Map(Object.entries(headers).map(([name, value]) => [name, String(value)]));

/** These concern one connection, not the message. */
const HOP_BY_HOP = /^(?:host|connection|keep-alive|proxy-[\w-]+|te|trailer|upgrade|expect)$/;
/** Without these the next server would take a body for another request, so `Connection` cannot remove them. */
const FRAMING = /^(?:content-length|transfer-encoding)$/;

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const named = listOf(headers.connection?.toLowerCase()).filter((name) => !FRAMING.test(name));
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !named.includes(name)));
}

/** AWS's signature covers the body and any header that the client chose, so nothing of such a request may change. */
export function isSigned(url: string, { authorization }: IncomingHttpHeaders): boolean {
  return /^AWS4-/i.test(authorization ?? "") || /[?&]x-amz-signature=/i.test(url);
}
