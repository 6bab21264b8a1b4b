import { QueryClient } from "@tanstack/react-query";
import { ApiError } from "./api";

/** How long data counts as fresh. It keeps the browser from refetching, on load, what the server sent with the page. */
export const JUST_FETCHED_MS = 5000;

/** Retries once, except after a 4xx, which would only be repeated. */
function shouldRetry(failures: number, error: Error): boolean {
  return failures < 1 && !(error instanceof ApiError && error.status >= 400 && error.status < 500);
}

export function createQueryClient(): QueryClient {
  // `networkMode: "always"` keeps queries running while the browser is offline, as the server is usually on this machine.
  return new QueryClient({
    defaultOptions: { queries: { retry: shouldRetry, networkMode: "always" }, mutations: { networkMode: "always" } },
  });
}
