import { QueryClient } from "@tanstack/react-query";
import { ApiError } from "./api";

/** What came with the page is not asked for again as the page starts. */
export const JUST_FETCHED_MS = 5000;

/** A refusal will be the same the next time. */
function shouldRetry(failures: number, error: Error): boolean {
  return failures < 1 && !(error instanceof ApiError && error.status >= 400 && error.status < 500);
}

export function createQueryClient(): QueryClient {
  // The server is usually on this machine, so it answers while the browser is offline.
  return new QueryClient({
    defaultOptions: { queries: { retry: shouldRetry, networkMode: "always" }, mutations: { networkMode: "always" } },
  });
}
