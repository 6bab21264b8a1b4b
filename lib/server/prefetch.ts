import { setTimeout as sleep } from "node:timers/promises";
import { type DehydratedState, dehydrate, QueryClient } from "@tanstack/react-query";
import { headers } from "next/headers";
import { notFound } from "next/navigation";
import { isActionError } from "./errors";
import { PATH_HEADER } from "./guard";

/**
 * A navigation inside the app shows nothing until its page arrives. After this long the page is sent without data, with a
 * spinner.
 */
const NAVIGATION_WAIT_MS = 500;

export type SearchParams = Promise<Record<string, string | string[] | undefined>>;

/** Awaits `data`, caches it for the browser under the key of the query that would fetch it, and returns it. */
export type CacheQuery = <Data>(queryKey: readonly unknown[], data: Promise<Data>) => Promise<Data>;

/**
 * Runs a screen's first queries on the server, so that the page's first HTML is complete. A `not_found` error gives the 404
 * page. Any other failure is ignored: the browser runs that query again, and the screen shows the error as usual.
 */
export async function prefetch(load: (cacheQuery: CacheQuery) => Promise<unknown>): Promise<DehydratedState> {
  const client = new QueryClient();
  const cacheQuery: CacheQuery = async (queryKey, pending) => {
    const data = await pending;
    // The round trip through JSON makes the data equal to what the API route would send.
    client.setQueryData(queryKey, JSON.parse(JSON.stringify(data)));
    return data;
  };
  const checkingIfMissing = load(cacheQuery).then(
    () => false,
    (error: unknown) => isActionError(error) && error.code === "not_found",
  );
  // Next adds `_rsc` to the requests with which it navigates inside the app.
  const isNavigation = /[?&]_rsc\b/.test((await headers()).get(PATH_HEADER) ?? "");
  const isMissing = await (isNavigation
    ? Promise.race([checkingIfMissing, sleep(NAVIGATION_WAIT_MS, false)])
    : checkingIfMissing);
  if (isMissing) notFound();
  return dehydrate(client);
}
