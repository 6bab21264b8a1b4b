import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import type { ImportResult } from "@/lib/server/imports/import-result";
import type { Cancellation, UploadProgress } from "@/lib/server/imports/progress";
import { ApiError, apiGet, apiSend } from "./api";
import type { ChosenFile } from "./chosen-files";

export type { ImportResult };

export type UploadOutcome =
  | { phase: "done"; result: ImportResult; cancelledTooLate?: boolean }
  | { phase: "cancelled" }
  | { phase: "failed"; error: Error }
  /** The response was lost, and asking the server whether it stored the upload failed too. */
  | { phase: "unknown"; error: Error };

const buildProgressPath = (progressId: string): string => `/api/imports/progress/${progressId}`;

function buildBody(files: ChosenFile[]): Blob | FormData {
  const [only, ...others] = files;
  if (only && others.length === 0) return only.file;
  const form = new FormData();
  for (const { path, file } of files.toSorted((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }))) {
    form.append("file", file, path);
  }
  return form;
}

const isRefusal = (error: unknown): boolean => error instanceof ApiError && error.status >= 400 && error.status < 500;

/** Cancels an upload that broke off. The server may have stored it already, and its answer says so. */
export function settleUpload(progressId: string, ifNotStored: UploadOutcome): Promise<UploadOutcome> {
  return apiSend<Cancellation>("DELETE", buildProgressPath(progressId)).then(
    ({ stored }): UploadOutcome =>
      stored ? { phase: "done", result: stored, cancelledTooLate: ifNotStored.phase === "cancelled" } : ifNotStored,
    (error: Error) => ({ phase: "unknown", error: error }),
  );
}

/** Sends the files as one import. */
export async function sendUpload(files: ChosenFile[], progressId: string, signal: AbortSignal): Promise<UploadOutcome> {
  const path = `/api/imports?${new URLSearchParams({ progress: progressId, name: files[0]?.path ?? "" })}`;
  try {
    return { phase: "done", result: await apiSend<ImportResult>("POST", path, buildBody(files), signal) };
  } catch (error) {
    const failed = { phase: "failed", error: error as Error } as const;
    if (isRefusal(error)) return failed;
    return settleUpload(progressId, signal.aborted ? { phase: "cancelled" } : failed);
  }
}

export function useUploadProgress(progressId: string): UploadProgress {
  const path = buildProgressPath(progressId);
  const { data } = useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<UploadProgress>(path, signal),
    refetchInterval: 400,
    gcTime: 0,
  });
  return data ?? { bytes: 0, requests: 0, stored: false };
}

/** An upload that was cut off by a reload or by leaving the page. */
export interface InterruptedUpload {
  /** The upload's progress id. */
  id: string;
  label: string;
}

const INTERRUPTED_UPLOADS_KEY = "prefixscope-interrupted";

/** While uploads run, makes the browser ask before leaving the page, and records them for the next page to report on. */
export function useLeaveGuard(underWay: InterruptedUpload[]): void {
  // The list is written only on `pagehide`. A duplicated tab copies sessionStorage, and must not cancel this tab's uploads.
  const remember = useEffectEvent(() =>
    sessionStorage.setItem(INTERRUPTED_UPLOADS_KEY, JSON.stringify(underWay.map(({ id, label }) => ({ id, label })))),
  );
  const isBusy = underWay.length > 0;
  useEffect(() => {
    if (!isBusy) return;
    const listening = new AbortController();
    const { signal } = listening;
    window.addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    window.addEventListener("pagehide", () => remember(), { signal });
    return () => listening.abort();
  }, [isBusy]);
}

/** Returns the uploads that were running when this tab's previous page closed, and forgets them. */
export function takeInterruptedUploads(): InterruptedUpload[] {
  const stored = sessionStorage.getItem(INTERRUPTED_UPLOADS_KEY);
  sessionStorage.removeItem(INTERRUPTED_UPLOADS_KEY);
  return JSON.parse(stored ?? "[]");
}
