import { HydrationBoundary } from "@tanstack/react-query";
import type { Metadata } from "next";
import type { ReactNode } from "react";
import { OverviewScreen } from "@/components/overview/overview-screen";
import { buildChoicesPath, buildOverviewPath, getCountedScope, readScopeParams } from "@/lib/client/list-params";
import { getFilterChoices } from "@/lib/server/overview/filter-choices";
import { getOverview } from "@/lib/server/overview/get-overview";
import { readQueryString } from "@/lib/server/overview/scope";
import { requirePageCaller } from "@/lib/server/page-caller";
import { prefetch, type SearchParams } from "@/lib/server/prefetch";

export const metadata: Metadata = { title: "Overview" };

export default async function OverviewPage({ searchParams }: { searchParams: SearchParams }): Promise<ReactNode> {
  const [caller, scope] = await Promise.all([requirePageCaller(), readScopeParams(searchParams)]);
  const state = await prefetch(async (keep) => {
    const overview = buildOverviewPath(scope);
    const { samples } = await keep([overview], getOverview(caller, readQueryString({ url: overview })));
    const choices = buildChoicesPath(getCountedScope(scope, samples));
    await keep([choices], getFilterChoices(caller, readQueryString({ url: choices })));
  });
  return (
    <HydrationBoundary state={state}>
      <OverviewScreen />
    </HydrationBoundary>
  );
}
