import { setTimeout as sleep } from "node:timers/promises";
import { type DehydratedState, dehydrate, QueryClient } from "@tanstack/react-query";
import { headers } from "next/headers";
import { notFound } from "next/navigation";
import { isActionError } from "./errors";
import { PATH_HEADER } from "./guard";

/** A click inside the app shows nothing until its page comes. After this long the page comes without data, and shows a spinner. */
const CLICK_WAIT_MS = 500;

export type SearchParams = Promise<Record<string, string | string[] | undefined>>;

/** Loads what a query would, under its key, and gives it. */
export type Keep = <Data>(queryKey: readonly unknown[], data: Promise<Data>) => Promise<Data>;

/**
 * The queries that a page's screen starts with, answered on the server so that its first HTML is complete.
 * What fails here is left out: the browser asks again, and the screen shows the error as for any query.
 */
export async function prefetch(load: (keep: Keep) => Promise<unknown>): Promise<DehydratedState> {
  const client = new QueryClient();
  const keep: Keep = async (queryKey, pending) => {
    const data = await pending;
    // As JSON, so that it equals what the route would send.
    client.setQueryData(queryKey, JSON.parse(JSON.stringify(data)));
    return data;
  };
  const missing = load(keep).then(
    () => false,
    (error: unknown) => isActionError(error) && error.code === "not_found",
  );
  const isClick = /[?&]_rsc\b/.test((await headers()).get(PATH_HEADER) ?? "");
  if (await (isClick ? Promise.race([missing, sleep(CLICK_WAIT_MS, false)]) : missing)) notFound();
  return dehydrate(client);
}
