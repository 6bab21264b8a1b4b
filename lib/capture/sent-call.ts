import { cleanUrl } from "@/lib/credentials/headers-and-urls";
import { mayBeClaude, routeOf } from "@/lib/model/api-route";

/** A request, noted before it is sent. */
export interface SentCall {
  /** As it was called, with any credentials. */
  url: string;
  headers: Headers;
  /** Null for a stream, which only one reader can have. */
  body: string | Promise<string | null> | null;
  startedAt: number;
  signal: AbortSignal | null | undefined;
}

function isMessagesCall(url: string): boolean {
  const { kind, model } = routeOf(url);
  return (kind === "messages" || kind === "count_tokens") && (model === null || mayBeClaude(model));
}

/** Bytes are copied at once, since the caller may reuse them. */
function textOf(body: BodyInit | null | undefined): SentCall["body"] {
  if (typeof body === "string") return body;
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return new TextDecoder().decode(body);
  return body instanceof Blob ? body.text().catch(() => null) : null;
}

/** Null for other traffic. A gateway may have any path before `/messages`, so there the API's own header decides. */
export function noteCall(input: RequestInfo | URL, init: RequestInit | undefined): SentCall | null {
  const request = typeof input === "object" && "url" in input ? input : null;
  if ((init?.method ?? request?.method)?.toUpperCase() !== "POST") return null;
  const url = request?.url ?? String(input);
  const isKnown = isMessagesCall(url);
  if (!isKnown && !cleanUrl(url).endsWith("/messages")) return null;
  const headers = new Headers(init?.headers ?? request?.headers);
  if (!isKnown && !headers.has("anthropic-version")) return null;
  const body =
    request && !init?.body
      ? request
          .clone()
          .text()
          .catch(() => null)
      : textOf(init?.body);
  return { url, headers, body, startedAt: Date.now(), signal: init?.signal ?? request?.signal };
}
