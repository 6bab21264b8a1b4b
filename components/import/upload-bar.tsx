"use client";

import { CircleAlert, Info, X } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Spinner } from "@/components/ui/states";
import { ApiError } from "@/lib/client/api";
import { type ImportResult, type Upload, type UploadState, useUploadProgress } from "@/lib/client/upload";
import { counted } from "@/lib/model/words";
import { ImportSummary, ProblemList } from "./import-summary";

function size(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

function Progress({ progressId, label, totalBytes }: Extract<UploadState, { phase: "running" }>): ReactNode {
  const { bytes, requests } = useUploadProgress(progressId);
  const readBytes = Math.min(bytes, totalBytes);
  return (
    <div className="flex min-h-7 flex-wrap items-center gap-x-3">
      <Spinner />
      <span role="status" className="max-w-full truncate font-medium">
        Importing {label}
      </span>
      <progress aria-label="Bytes read" max={totalBytes} value={readBytes} className="h-3 w-40" />
      <span className="text-muted tabular-nums">
        {size(readBytes)} of {size(totalBytes)} · {counted(requests, "request")} found
      </span>
    </div>
  );
}

function Failure({ error }: { error: Error }): ReactNode {
  const { problems = [] } = (error instanceof ApiError ? (error.details as Partial<ImportResult> | null) : null) ?? {};
  const unsaid = problems.filter(({ message }) => !error.message.includes(message));
  return (
    <div role="alert" className="flex gap-2 py-1">
      <CircleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-break" />
      <div className="wrap-anywhere flex min-w-0 flex-1 flex-col gap-1">
        <p>
          <strong className="font-semibold">The import failed.</strong> <Prose text={error.message} />
        </p>
        {unsaid.length > 0 && <ProblemList problems={unsaid} />}
      </div>
    </div>
  );
}

/** On another session's page, a summary would read as being about that session. */
function belongsOn(path: string, { result, endedOn }: Extract<UploadState, { phase: "done" }>): boolean {
  return path === "/" || path === endedOn || result.sessions.some(({ id }) => path === `/sessions/${id}`);
}

/** The running or last import, under the top bar until it is dismissed. */
export function UploadBar({ upload: { state, cancel, dismiss } }: { upload: Upload }): ReactNode {
  const path = usePathname();
  if (state.phase === "idle" || (state.phase === "done" && !belongsOn(path, state))) return null;
  return (
    <section aria-label="Import" className="flex shrink-0 items-start gap-2 border-b bg-surface px-3 py-1 sm:px-5">
      <div className="min-w-0 flex-1">
        {state.phase === "running" && <Progress {...state} />}
        {state.phase === "failed" && <Failure error={state.error} />}
        {state.phase === "done" && <ImportSummary key={state.result.id} result={state.result} />}
        {state.phase === "cancelled" && (
          <p role="status" className="flex min-h-7 items-center gap-2">
            <Info aria-hidden className="size-4 text-muted" /> The import was cancelled.
          </p>
        )}
      </div>
      {state.phase === "running" ? (
        <Button size="sm" onClick={cancel}>
          Cancel
        </Button>
      ) : (
        <Button variant="ghost" size="icon" aria-label="Dismiss" onClick={dismiss}>
          <X />
        </Button>
      )}
    </section>
  );
}
