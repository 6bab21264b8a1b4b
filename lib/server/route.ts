import { identifyCaller } from "./auth/identify";
import type { Caller } from "./caller";
import { ActionError, describeFailure, isActionError, isDiskFull, isRetryable } from "./errors";
import { getLinkOrigin } from "./guard";
import { logDiskFull } from "./runtime";

/**
 * The part of `Request` that the upload routes need. The launcher builds this for them, which is cheaper than a real `Request`.
 */
export interface IncomingRequest extends Pick<Request, "method" | "url" | "headers" | "signal"> {
  body: AsyncIterable<Uint8Array> | null;
}

export interface RouteContext<Params, RequestType = Request> {
  request: RequestType;
  caller: Caller;
  params: Params;
  query: URLSearchParams;
  /** What links start with: `PUBLIC_URL`, else the address that this request came to. */
  origin: string;
}

export type RouteHandler<Params, RequestType> = (request: RequestType, context: { params: Promise<Params> }) => Promise<Response>;

/** Decides what the client is told about an error. An unexpected error is logged, and its message is never sent. */
function toActionError(error: unknown, request: IncomingRequest): ActionError {
  if (isActionError(error)) return error;
  if (request.signal.aborted) return new ActionError(400, "cancelled", "The request was cancelled.");
  if (isDiskFull(error)) {
    logDiskFull();
    return new ActionError(503, "disk_full", "The server's disk is full. Try again when space has been freed.");
  }
  // The path is not logged, as it can hold a share link's token.
  console.error(`A ${request.method} request failed: ${describeFailure(error)}`);
  return isRetryable(error)
    ? new ActionError(503, "database_unavailable", "The database cannot be reached. Try again in a moment.")
    : new ActionError(500, "internal", "The server ran into an unexpected error. See its log for details.");
}

function toResponse(result: unknown): Response {
  if (result instanceof Response) return result;
  return result === undefined ? new Response(null, { status: 204 }) : Response.json(result);
}

function toErrorResponse({ status, code, message, details }: ActionError): Response {
  return Response.json(
    { ...details, error: { code, message } },
    { status, headers: status === 401 ? { "www-authenticate": "Bearer" } : {} },
  );
}

/**
 * Makes a route handler that identifies the caller and turns errors into responses. It checks no permissions: each action does.
 *
 * `handler` returns a `Response`, a value to send as JSON, or nothing for a 204.
 */
export function route<
  Params extends Record<string, string> = Record<string, string>,
  RequestType extends IncomingRequest = Request,
>(
  handler: (context: RouteContext<Params, RequestType>) => Promise<unknown>,
  respondWithError: (refusal: ActionError, request: RequestType) => Response = toErrorResponse,
): RouteHandler<Params, RequestType> {
  return async (request, context) => {
    let response: Response;
    try {
      const params = await context.params;
      // Postgres refuses NUL in text, and no id holds one.
      if (Object.values(params ?? {}).some((value) => value.includes("\0"))) {
        throw new ActionError(404, "not_found", "There is nothing at this address.");
      }
      const caller = await identifyCaller(request.headers);
      const result = await handler({
        request,
        caller,
        params,
        query: new URL(request.url).searchParams,
        origin: getLinkOrigin(request.headers),
      });
      response = toResponse(result);
    } catch (error) {
      const refusal = toActionError(error, request);
      response = respondWithError(refusal, request);
      // The waits are short because OpenTelemetry's exporters drop a batch if the wait would outlast their ten-second timeout.
      if (refusal.status === 503) response.headers.set("retry-after", refusal.code === "disk_full" ? "5" : "1");
    }
    response.headers.set("cache-control", "no-store");
    return response;
  };
}
