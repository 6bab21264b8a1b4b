"use client";

import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Spinner } from "@/components/ui/states";
import { useRemoveSamples } from "@/lib/client/list";
import { type BulkActionSummary, deletionOutcome } from "./outcome-words";

/** Asks for no confirmation, because the samples can be loaded again. */
export function RemoveSamples({ onDone }: { onDone: (outcome: BulkActionSummary) => void }): ReactNode {
  const { mutate, isPending, error } = useRemoveSamples();
  const remove = (): void => mutate(undefined, { onSuccess: (deletion) => onDone(deletionOutcome(deletion, "sample")) });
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
