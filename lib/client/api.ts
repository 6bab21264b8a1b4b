import { asObject, asString } from "@/lib/base/json";

/**
 * Whether the page is for people who are not signed in: a share link, sign-in or an invitation. Such pages have no navigation.
 */
export function isGuestPage(pathname: string): boolean {
  return /^\/(s|sign-in|join)(\/|$)/.test(pathname);
}

/** A failed call to our server. `status` is 0 if the server did not answer. `details` is the parsed response body. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly details: unknown = null,
  ) {
    super(message);
  }
}

/** Fetches, and throws an `ApiError` on any failure. A 401 also sends the user to the sign-in page. */
async function fetchOrThrow(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch((error: unknown) => {
    if (init.signal?.aborted) throw error;
    throw new ApiError(0, "unreachable", "The server did not answer. Check that Prefixscope is still running.");
  });
  if (response.ok) return response;
  const { pathname, search } = window.location;
  if (response.status === 401 && !isGuestPage(pathname)) {
    window.location.assign(`/sign-in?${new URLSearchParams({ next: pathname + search })}`);
  }
  const details: unknown = await response.json().catch(() => null);
  const { code, message } = asObject(asObject(details).error);
  const fallback = `The server answered ${response.status}.`;
  throw new ApiError(response.status, asString(code) ?? "http", asString(message) ?? fallback, details);
}

export async function apiGet<Answer>(path: string, signal?: AbortSignal): Promise<Answer> {
  return (await fetchOrThrow(path, { signal })).json();
}

export async function apiGetText(path: string, signal?: AbortSignal): Promise<string> {
  return (await fetchOrThrow(path, { signal })).text();
}

/** Sends `body` as JSON, unless it is a form or a file. */
export async function apiSend<Answer = void>(
  method: "POST" | "PATCH" | "PUT" | "DELETE",
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const payload: RequestInit =
    body === undefined || body instanceof FormData || body instanceof Blob
      ? { body }
      : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const text = await (await fetchOrThrow(path, { method, signal, ...payload })).text();
  return text === "" ? (undefined as Answer) : JSON.parse(text);
}
