"use client";

import Link from "next/link";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { ScopeFilters } from "@/components/home/scope-filters";
import { Button, getButtonClass } from "@/components/ui/button";
import { EmptyState, ErrorState, LoadingState } from "@/components/ui/states";
import { getCountedScope, SCOPE_PARAMS, type ScopeParams } from "@/lib/client/list-params";
import { type Overview, useOverview } from "@/lib/client/overview";
import { Agreement } from "./agreement";
import { CauseTable } from "./cause-table";
import { ExtraOutputChart } from "./extra-output-chart";
import { Lifetimes } from "./lifetimes";
import { ScopeNotes } from "./scope-notes";
import { Totals } from "./totals";
import { TrendChart } from "./trend-chart";

function Figures({ overview, scope }: { overview: Overview; scope: ScopeParams }): ReactNode {
  // A filter picks whole sessions, so a bar can be for a model or effort level other than the filter's. Its link keeps the
  // filter, as those are the sessions that the bar counts.
  const byEffort = overview.byEffort.map((row) => ({
    ...row,
    name: row.effort,
    filter: { ...scope, effort: scope.effort ?? row.effort },
  }));
  const byModel = overview.byModel.map((row) => ({
    ...row,
    name: row.model ?? "unknown",
    filter: { ...scope, model: scope.model ?? row.model },
  }));
  return (
    <>
      <Totals overview={overview} scope={scope} />
      <CauseTable overview={overview} scope={scope} />
      <div className="grid gap-3 lg:grid-cols-2">
        <Lifetimes overview={overview} />
        <TrendChart trend={overview.trend} scope={scope} />
        <Agreement totals={overview.totals} scope={scope} />
        <ExtraOutputChart by="effort" rows={byEffort} />
        <ExtraOutputChart by="model" rows={byModel} />
      </div>
    </>
  );
}

export function OverviewScreen(): ReactNode {
  const [scope, setScope] = useQueryStates(SCOPE_PARAMS);
  const { data, error, refetch, isPlaceholderData } = useOverview(scope);
  const countedFilters = getCountedScope(scope, data?.samples);

  function renderBody(): ReactNode {
    if (error) return <ErrorState title="The overview could not be loaded" error={error} onRetry={refetch} />;
    if (!data) return <LoadingState label="Loading the overview" />;
    if (data.totals.sessions > 0) return <Figures overview={data} scope={countedFilters} />;
    return Object.values(scope).some((value) => value !== null) ? (
      <EmptyState title="No session matches">
        <Button onClick={() => setScope(null)}>Clear filters</Button>
      </EmptyState>
    ) : (
      <EmptyState title="There are no sessions to sum up yet">
        <p>The overview ranks what breaks across all your sessions by its cost.</p>
        <Link href="/" className={getButtonClass()}>
          Import a log or load the samples
        </Link>
      </EmptyState>
    );
  }

  return (
    <div className="page flex flex-col gap-3" aria-busy={isPlaceholderData}>
      <div className="flex flex-wrap items-center gap-2">
        <h1 className="mr-auto font-semibold text-lg max-sm:w-full">Overview</h1>
        <ScopeFilters scope={countedFilters} onChange={setScope} />
      </div>
      {data && <ScopeNotes overview={data} scope={scope} onChange={setScope} />}
      {renderBody()}
    </div>
  );
}
