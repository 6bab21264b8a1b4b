"use client";

import { CircleAlert, Clock, Info, X } from "lucide-react";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Spinner } from "@/components/ui/states";
import { formatCount } from "@/lib/base/words";
import { ApiError } from "@/lib/client/api";
import { type ImportResult, useUploadProgress } from "@/lib/client/upload";
import { isUnderWay, type QueuedUpload, type UploadQueue } from "@/lib/client/upload-queue";
import { ImportSummary, ProblemList } from "./import-summary";

function formatSize(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

function UploadProgress({ id, label, totalBytes }: QueuedUpload): ReactNode {
  const { bytes, requests, stored } = useUploadProgress(id);
  const readBytes = Math.min(bytes, totalBytes);
  return (
    <div className="flex min-h-7 flex-wrap items-center gap-x-2">
      <Spinner />
      <span role="status" className="max-w-full truncate font-medium">
        {stored ? `Stored ${label}, now analysing it` : `Importing ${label}`}
      </span>
      {!stored && (
        <>
          <progress aria-label="Bytes read" max={totalBytes} value={readBytes} className="mx-1 h-3 w-40" />
          <span className="text-muted tabular-nums">
            {formatSize(readBytes)} of {formatSize(totalBytes)} · {formatCount(requests, "request")} found
          </span>
        </>
      )}
    </div>
  );
}

function Failure({ title, error, advice }: { title: string; error: Error; advice?: string }): ReactNode {
  const { problems = [] } = (error instanceof ApiError ? (error.details as Partial<ImportResult> | null) : null) ?? {};
  const otherProblems = problems.filter(({ message }) => !error.message.includes(message));
  return (
    <div role="alert" className="flex gap-2 py-1">
      <CircleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-break" />
      <div className="wrap-anywhere flex min-w-0 flex-1 flex-col gap-1">
        <p>
          <strong className="font-semibold">{title}</strong> <Prose text={error.message} /> {advice}
        </p>
        {otherProblems.length > 0 && <ProblemList problems={otherProblems} />}
      </div>
    </div>
  );
}

function Status({ icon, text }: { icon: ReactNode; text: string }): ReactNode {
  return (
    <p role="status" className="wrap-anywhere flex min-h-7 items-center gap-2 [&_svg]:size-4 [&_svg]:shrink-0 [&_svg]:text-muted">
      {icon} {text}
    </p>
  );
}

/** With `named`, the line names its files. It is set when the queue has several uploads. */
function UploadState({ upload, named }: { upload: QueuedUpload; named: boolean }): ReactNode {
  const { state, label } = upload;
  const theImport = named ? `The import of ${label}` : "The import";
  switch (state.phase) {
    case "waiting":
      return <Status icon={<Clock aria-hidden />} text={`Waiting to import ${label}`} />;
    case "running":
      return <UploadProgress {...upload} />;
    case "cancelling":
      return <Status icon={<Spinner />} text={`Cancelling the import of ${label}`} />;
    case "cancelled":
      return <Status icon={<Info aria-hidden />} text={`${theImport} was cancelled. Nothing of it was stored.`} />;
    case "failed":
      return <Failure title={`${theImport} failed.`} error={state.error} />;
    case "unknown":
      return (
        <Failure
          title={`We could not find out whether ${label} was stored.`}
          error={state.error}
          advice="It is safe to import it again: nothing is stored twice."
        />
      );
    case "done":
      return <ImportSummary result={state.result} from={named ? label : undefined} cancelledTooLate={state.cancelledTooLate} />;
  }
}

/** A finished import is hidden on unrelated pages. On another session's page it would seem to be about that session. */
function isShownOn(path: string, { state, endedOn }: QueuedUpload): boolean {
  if (state.phase !== "done" || path === "/" || path === endedOn) return true;
  return state.result.sessions.some(({ id }) => path === `/sessions/${id}`);
}

/** Shows a line under the top bar for each upload in the queue, until the line is dismissed. */
export function UploadBar({ queue, onEditText }: { queue: UploadQueue; onEditText: (text: string) => void }): ReactNode {
  const path = usePathname();
  const shown = queue.uploads.filter((upload) => isShownOn(path, upload));
  if (shown.length === 0) return null;
  return (
    <section aria-label="Import" className="shrink-0 bg-surface">
      {shown.map((upload) => (
        <div key={upload.id} className="flex items-start gap-2 border-b px-3 py-1 sm:px-5">
          <div className="min-w-0 flex-1">
            <UploadState upload={upload} named={queue.uploads.length > 1} />
          </div>
          {upload.text !== undefined && !isUnderWay(upload) && (
            <Button size="sm" once onClick={() => onEditText(upload.text ?? "")}>
              Edit the text
            </Button>
          )}
          {isUnderWay(upload) ? (
            <Button size="sm" once disabled={upload.state.phase === "cancelling"} onClick={() => queue.cancel(upload.id)}>
              Cancel
            </Button>
          ) : (
            <Button variant="ghost" size="icon" once aria-label="Dismiss" onClick={() => queue.dismiss(upload.id)}>
              <X />
            </Button>
          )}
        </div>
      ))}
    </section>
  );
}
