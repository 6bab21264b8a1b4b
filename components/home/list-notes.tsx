"use client";

import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/input";
import { Spinner } from "@/components/ui/states";
import { formatCount } from "@/lib/base/words";
import { type SessionPage, useRemoveSamples } from "@/lib/client/list";
import type { ListParams } from "@/lib/client/list-params";
import { type BulkActionSummary, summariseDeletion } from "./outcome-words";

interface ListNotesProps {
  list: SessionPage;
  params: ListParams;
  onChange: (changes: Partial<ListParams>) => void;
  onDone: (outcome: BulkActionSummary) => void;
}

const SIDE_CALL_VIEWS = { fold: "hide them", show: "show them too", only: "show only them" };

/** The line above the list about side calls (lone requests, such as a summariser's) and samples. */
export function ListNotes({ list: { sideCalls, samples }, params, onChange, onDone }: ListNotesProps): ReactNode {
  const hasSideCalls = sideCalls.folded || params.sideCalls !== "fold";
  if (!hasSideCalls && samples.stored === 0) return null;
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-1.5 border-b px-3 py-1.5 text-muted text-xs">
      {hasSideCalls && (
        <p className="flex flex-wrap items-center gap-2">
          <span title="A side call is a lone request, such as a summariser's, that sends no thinking back and has nothing wrong but perhaps its use of the cache">
            {formatCount(sideCalls.count, "side call")} (lone requests):
          </span>
          <Select
            aria-label="Side calls"
            value={params.sideCalls}
            onChange={({ target }) => onChange({ sideCalls: target.value as ListParams["sideCalls"] })}
          >
            {Object.entries(SIDE_CALL_VIEWS).map(([view, name]) => (
              <option key={view} value={view}>
                {name}
              </option>
            ))}
          </Select>
        </p>
      )}
      {samples.stored > 0 && (
        <p className="flex flex-wrap items-center gap-2">
          {formatCount(samples.stored, "sample")}, left out of alerts and of the figures for your own sessions.
          {samples.removable > 0 ? <RemoveSamples onDone={onDone} /> : " Whoever loaded them, or an admin, can remove them."}
        </p>
      )}
    </div>
  );
}

/** Asks for no confirmation, because the samples can be loaded again. */
function RemoveSamples({ onDone }: { onDone: (outcome: BulkActionSummary) => void }): ReactNode {
  const { mutate, isPending, error } = useRemoveSamples();
  const remove = (): void => mutate(undefined, { onSuccess: (deletion) => onDone(summariseDeletion(deletion, "sample")) });
  return (
    <>
      <Button size="sm" disabled={isPending} onClick={remove}>
        {isPending && <Spinner />} Remove samples
      </Button>
      {error && (
        <span role="alert" className="text-break">
          {error.message}
        </span>
      )}
    </>
  );
}
