import { HydrationBoundary } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Home } from "@/components/home/home";
import { buildChoicesPath, buildListPath, readListParams } from "@/lib/client/list-params";
import { listSessions } from "@/lib/server/list/list-sessions";
import { getFilterChoices } from "@/lib/server/overview/filter-choices";
import { readQueryString } from "@/lib/server/overview/scope";
import { requirePageCaller } from "@/lib/server/page-caller";
import { prefetch, type SearchParams } from "@/lib/server/prefetch";

export default async function HomePage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const [caller, params] = await Promise.all([requirePageCaller(), readListParams(searchParams)]);
  const list = buildListPath(params);
  const choices = buildChoicesPath(params);
  const state = await prefetch(async (keep) => {
    await keep([list], listSessions(caller, readQueryString({ url: list })));
    await keep([choices], getFilterChoices(caller, readQueryString({ url: choices })));
  });
  return (
    <HydrationBoundary state={state}>
      <Home />
    </HydrationBoundary>
  );
}
