"use client";

import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { EmptyState, ErrorState, LoadingState } from "@/components/ui/states";
import { type CompareKind, useSideBySide } from "@/lib/client/overview";
import { Comparison } from "./comparison";
import { SidePicker } from "./side-picker";

const KINDS = ["sessions", "imports"] as const;
const PARAMS = { kind: parseAsStringLiteral(KINDS).withDefault("sessions"), before: parseAsString, after: parseAsString };

function Result({ kind, before, after }: { kind: CompareKind; before: string; after: string }): ReactNode {
  const { data, error, refetch } = useSideBySide(kind, before, after);
  if (error) return <ErrorState title={`The two ${kind} could not be compared`} error={error} onRetry={refetch} />;
  return data ? <Comparison kind={kind} sides={data} /> : <LoadingState label="Comparing" />;
}

export function CompareScreen(): ReactNode {
  const [{ kind, before, after }, setParams] = useQueryStates(PARAMS);
  const sides = { Before: before, After: after };
  return (
    <div className="mx-auto flex w-full max-w-5xl flex-col gap-3 px-3 py-4 sm:px-5">
      <div className="flex flex-wrap items-center gap-2">
        <h1 className="mr-auto font-semibold text-lg">Did the fix work?</h1>
        {KINDS.map((choice) => (
          <Button
            key={choice}
            aria-pressed={kind === choice}
            onClick={() => kind !== choice && setParams({ kind: choice, before: null, after: null })}
          >
            Two {choice}
          </Button>
        ))}
      </div>
      <div className="grid gap-3 sm:grid-cols-2">
        <SidePicker kind={kind} side="Before" sides={sides} onChoose={(id) => setParams({ before: id })} />
        <SidePicker kind={kind} side="After" sides={sides} onChoose={(id) => setParams({ after: id })} />
      </div>
      {before && after ? (
        <Result kind={kind} before={before} after={after} />
      ) : (
        <EmptyState title={`Choose two ${kind}`}>
          <p>Run the same work before and after your change, and import both logs.</p>
        </EmptyState>
      )}
    </div>
  );
}
