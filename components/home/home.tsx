"use client";

import { X } from "lucide-react";
import { useQueryStates } from "nuqs";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { ImportButtons } from "@/components/import/import-buttons";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/notice";
import { EmptyState, ErrorState, LoadingState } from "@/components/ui/states";
import { useSessionList } from "@/lib/client/list";
import { FILTER_PARAMS, LIST_PARAMS, type ListParams } from "@/lib/client/list-params";
import { useListSelection } from "@/lib/client/list-selection";
import { CaptureHelp } from "./capture-help";
import { ListFilters } from "./list-filters";
import { ListNotes } from "./list-notes";
import type { BulkActionSummary } from "./outcome-words";
import { Pager } from "./pager";
import { SamplesButton } from "./samples-button";
import { SelectionBar } from "./selection-bar";
import { SessionTable } from "./session-table";
import { TraceNotice } from "./trace-notice";
import { Welcome } from "./welcome";

/**
 * Reports a bulk action's result. The notice takes the focus, because the button that had it is gone. Focusing also scrolls to
 * the notice and makes a screen reader announce it.
 */
function OutcomeNotice({ outcome, onDismiss }: { outcome: BulkActionSummary; onDismiss: () => void }): ReactNode {
  const notice = useRef<HTMLElement>(null);
  useEffect(() => {
    if (outcome) notice.current?.focus();
  }, [outcome]);
  return (
    <section ref={notice} aria-label="Outcome" tabIndex={-1} className="scroll-mt-16 outline-none">
      <Notice tone={outcome.tone}>
        <div className="flex items-start gap-2">
          <p className="mr-auto">{outcome.text}</p>
          <Button variant="ghost" size="icon" aria-label="Dismiss" className="-my-1" onClick={onDismiss}>
            <X />
          </Button>
        </div>
      </Notice>
    </section>
  );
}

export function Home(): ReactNode {
  const [params, setParams] = useQueryStates(LIST_PARAMS);
  const { data, error, refetch, isPlaceholderData } = useSessionList(params);
  const selection = useListSelection(params, data);
  const [outcome, setOutcome] = useState<BulkActionSummary | null>(null);
  const isFiltered =
    params.sideCalls === "only" || Object.keys(FILTER_PARAMS).some((name) => params[name as keyof ListParams] !== null);
  const change = (changes: Partial<ListParams>): void => void setParams({ page: 1, ...changes });
  const clear = (): void => void setParams(null);
  const notice = (
    <>
      <TraceNotice />
      {outcome && <OutcomeNotice outcome={outcome} onDismiss={() => setOutcome(null)} />}
    </>
  );

  function finish(summary: BulkActionSummary): void {
    selection.clear();
    setOutcome(summary);
  }

  if (!data && !error) return <LoadingState label="Loading sessions" />;
  if (data?.total === 0 && !isFiltered && !isPlaceholderData) return <Welcome notice={notice} />;
  return (
    <div className="page flex flex-col gap-3">
      <div className="flex flex-wrap items-center gap-2">
        <h1 className="font-semibold text-lg">Sessions</h1>
        <p className="text-muted max-xl:hidden">Drop files, a folder or a zip anywhere, or paste a log or an API error.</p>
        <Dialog
          wide
          title="How to capture a log"
          trigger={
            <Button variant="ghost" className="ml-auto">
              How to capture
            </Button>
          }
        >
          <CaptureHelp />
          <SamplesButton />
        </Dialog>
        <div className="flex flex-wrap gap-2">
          <ImportButtons />
        </div>
      </div>
      <ListFilters params={params} onChange={change} onClear={isFiltered ? clear : null} />
      {notice}
      {selection.sessions.length > 0 && (
        <SelectionBar selection={selection} params={params} total={data?.total ?? 0} onDone={finish} />
      )}
      <div className="panel" aria-busy={isPlaceholderData}>
        {!error && data && <ListNotes list={data} params={params} onChange={change} onDone={finish} />}
        {error && <ErrorState title="The sessions could not be loaded" error={error} onRetry={refetch} />}
        {!error && data && data.sessions.length === 0 && (
          <EmptyState title={data.total === 0 ? "No session matches" : "There are no sessions on this page"}>
            <Button onClick={data.total === 0 ? clear : () => change({})}>
              {data.total === 0 ? "Show all sessions" : "Go to the first page"}
            </Button>
          </EmptyState>
        )}
        {!error && data && data.sessions.length > 0 && (
          <>
            <SessionTable sessions={data.sessions} selection={selection} params={params} onChange={change} />
            <Pager list={data} onPage={(page) => void setParams({ page }, { history: "push", scroll: true })} />
          </>
        )}
      </div>
    </div>
  );
}
