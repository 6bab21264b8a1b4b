import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { callerOf } from "./auth/identify";
import type { Caller } from "./caller";
import { ActionError, describeFailure, isActionError, isConnectionLost } from "./errors";
import { originOf, PATH_HEADER } from "./guard";

export interface RouteContext<Params> {
  request: Request;
  caller: Caller;
  params: Params;
  query: URLSearchParams;
  /** What links start with: `PUBLIC_URL`, else the address that this request came to. */
  origin: string;
}

type NextHandler<Params> = (request: Request, context: { params: Promise<Params> }) => Promise<Response>;

function refusalOf(error: unknown, request: Request): ActionError {
  if (isActionError(error)) return error;
  if (request.signal.aborted) return new ActionError(400, "cancelled", "The request was cancelled.");
  // The path is left out, as it can hold a share link's token.
  console.error(`A ${request.method} request failed: ${describeFailure(error)}`);
  return isConnectionLost(error)
    ? new ActionError(503, "database_unavailable", "The database cannot be reached. Try again in a moment.")
    : new ActionError(500, "internal", "The server failed. Its log says where.");
}

function errorResponse({ status, code, message, details }: ActionError): Response {
  return Response.json(
    { ...details, error: { code, message } },
    { status, headers: status === 401 ? { "www-authenticate": "Bearer" } : {} },
  );
}

/** A handler returns a `Response`, a value to send as JSON, or nothing for a 204. Its action checks the caller. */
export function route<Params extends Record<string, string> = Record<string, string>>(
  handler: (context: RouteContext<Params>) => Promise<unknown>,
  refuse: (refusal: ActionError, request: Request) => Response = errorResponse,
): NextHandler<Params> {
  return async (request, context) => {
    let response: Response;
    try {
      const params = await context.params;
      // Postgres refuses NUL in text, and no id holds one.
      if (Object.values(params ?? {}).some((value) => value.includes("\0"))) {
        throw new ActionError(404, "not_found", "There is nothing at this address.");
      }
      const caller = await callerOf(request.headers);
      const result = await handler({
        request,
        caller,
        params,
        query: new URL(request.url).searchParams,
        origin: originOf(request.headers),
      });
      if (result instanceof Response) response = result;
      else response = result === undefined ? new Response(null, { status: 204 }) : Response.json(result);
    } catch (error) {
      response = refuse(refusalOf(error, request), request);
    }
    response.headers.set("cache-control", "no-store");
    return response;
  };
}

/** For a page that only members see. Anyone else goes to sign-in, and from there back to the page. */
export async function pageCaller(): Promise<Caller> {
  const requestHeaders = await headers();
  const caller = await callerOf(requestHeaders);
  if (caller.kind === "local" || caller.kind === "user") return caller;
  const path = requestHeaders.get(PATH_HEADER) ?? "/";
  redirect(path === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: path })}`);
}
