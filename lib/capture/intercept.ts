import { type CallRoute, classifyRoute, mayNameModel } from "./model-calls";

/** Copies the request and the reply of a `fetch` without changing what the API or the caller sees. */

/** A request to the API, copied before it is sent. Its URL, headers and body still hold their credentials. */
export interface InterceptedRequest {
  url: string;
  route: CallRoute;
  headers: Headers;
  /** A promise for a `Blob` or a `Request`. Null for a stream, which can be read only once, by the API. */
  body: string | Promise<string | null> | null;
  startedAt: number;
  signal: AbortSignal | null | undefined;
}

type RequestCopy = Pick<InterceptedRequest, "route" | "headers" | "body">;

const OPENING_BRACE = 0x7b;

function readTextOrNull(source: Blob | Request): Promise<string | null> {
  return source.text().catch(() => null);
}

function copyBody(body: BodyInit | null | undefined): InterceptedRequest["body"] {
  if (typeof body === "string") return body;
  // Bytes are decoded at once, since the caller may reuse the buffer.
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return new TextDecoder().decode(body);
  return body instanceof Blob ? readTextOrNull(body) : null;
}

/** Whether a body is worth copying on an unknown route, where most are uploads and telemetry. */
function looksLikeJson(body: BodyInit | null | undefined, headers: Headers): boolean {
  if (typeof body === "string") return true;
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength)[0] === OPENING_BRACE;
  return /json/i.test(headers.get("content-type") ?? (body instanceof Blob ? body.type : ""));
}

/** Copies the headers, and the body if it may be a call to a model. Throws for a malformed header, or a `Request` that was read. */
function copyRequest(url: string, request: Request | null, init: RequestInit | undefined): RequestCopy | null {
  const headers = new Headers(init?.headers ?? request?.headers);
  const route = classifyRoute(url, headers.has("anthropic-version"));
  if (route === "other_vendor") return { route, headers, body: null };
  if (route === "unknown" && !looksLikeJson(init?.body, headers)) return null;
  const body = request && !init?.body ? readTextOrNull(request.clone()) : copyBody(init?.body);
  if (route === "messages" || route === "chat") return { route, headers, body };
  const isOtherTraffic = typeof body === "string" ? !mayNameModel(url, body) : body === null && route === "unknown";
  return isOtherTraffic ? null : { route, headers, body };
}

/** Takes the arguments of `fetch`. Returns null unless they may be a call to a model. */
export function interceptRequest(input: RequestInfo | URL, init: RequestInit | undefined): InterceptedRequest | null {
  const request = typeof input === "object" && "url" in input ? input : null;
  const method = init?.method ?? request?.method;
  if (method?.toUpperCase() !== "POST") return null;
  const url = request?.url ?? String(input);
  let copy: RequestCopy | null;
  try {
    copy = copyRequest(url, request, init);
  } catch {
    // A `fetch` other than the global one may accept such arguments, and make the call.
    copy = { route: classifyRoute(url, false), headers: new Headers(), body: null };
  }
  return copy && { ...copy, url, startedAt: Date.now(), signal: init?.signal ?? request?.signal };
}

/** Gives `copy` the properties of `original` that the `Response` constructor cannot set exactly. Its clones get them too. */
function copyResponseProperties(original: Response, copy: Response): Response {
  const { url, redirected, type, headers, status, statusText, ok } = original;
  const clone = (): Response => copyResponseProperties(original, Response.prototype.clone.call(copy));
  for (const [name, value] of Object.entries({ url, redirected, type, headers, status, statusText, ok, clone }))
    Object.defineProperty(copy, name, { value, configurable: true });
  return copy;
}

/** Replaces what the `Response` constructor would refuse, such as the status 799. `copyResponseProperties` puts it back. */
function toResponseInit({ status, statusText, headers }: Response): ResponseInit {
  const isValidStatus = status >= 200 && status <= 599;
  const isValidText = /^[\t\x20-\x7e]*$/.test(statusText);
  return { headers, status: isValidStatus ? status : 502, statusText: isValidText ? statusText : "" };
}

export interface ReplyWatcher {
  /** Returns whether the watcher wants more chunks. */
  onChunk(chunk: Uint8Array): boolean;
  /** Called once: when the body has ended or failed, or when the watcher wants no more of it. */
  onEnd(): void;
}

/**
 * Returns a response for the caller that behaves like `original`, and shows its body to the watcher. The watcher gets each chunk and
 * the end before the caller does, even if the caller never reads.
 *
 * `Response.clone` would not do: while a clone reads on, a caller that cancels the stream no longer stops the model.
 */
export function interceptReply(
  original: Response,
  body: ReadableStream<Uint8Array>,
  watcher: ReplyWatcher,
  signal?: AbortSignal | null,
): Response {
  /** The reads that were started for the watcher, and that the caller has yet to receive. */
  const bufferedReads: Promise<ReadableStreamReadResult<Uint8Array>>[] = [];
  let isWatching = true;
  let isCancelled = false;
  let wakeCaller = (): void => {};

  const stream = new ReadableStream({
    type: "bytes",
    async pull(controller) {
      for (;;) {
        while (bufferedReads.length === 0 && isWatching) await new Promise<void>((resolve) => (wakeCaller = resolve));
        signal?.throwIfAborted();
        // Once the watcher has stopped and the buffer is empty, the caller reads straight from the network.
        const { done, value } = await (bufferedReads.shift() ?? reader.read());
        if (isCancelled) return;
        // A byte stream refuses an empty chunk, and detaches the buffer of any other, so it gets a copy.
        if (value?.length) return controller.enqueue(new Uint8Array(value));
        if (!done) continue;
        controller.close();
        return controller.byobRequest?.respond(0);
      }
    },
    cancel(reason) {
      isCancelled = true;
      return reader.cancel(reason);
    },
  });
  const response = copyResponseProperties(original, new Response(stream, toResponseInit(original)));
  const reader = body.getReader();

  async function readAhead(): Promise<void> {
    try {
      for (;;) {
        const read = reader.read();
        bufferedReads.push(read);
        wakeCaller();
        const { done, value } = await read;
        if (done || !watcher.onChunk(value)) break;
      }
    } catch {
      // The failed read is in the buffer, so the caller gets the same error after the earlier chunks.
    }
    isWatching = false;
    watcher.onEnd();
    wakeCaller();
  }
  void readAhead();
  return response;
}
