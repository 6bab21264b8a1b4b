import { useQuery } from "@tanstack/react-query";
import type { Cancellation } from "@/lib/server/imports/cancel-import";
import type { ImportResult } from "@/lib/server/imports/import-result";
import type { UploadProgress } from "@/lib/server/imports/progress";
import { ApiError, apiGet, apiSend } from "./api";
import type { ChosenFile } from "./chosen-files";

export type { ImportResult };

export type UploadOutcome =
  | { phase: "done"; result: ImportResult; cancelledTooLate?: boolean }
  | { phase: "cancelled" }
  | { phase: "failed"; error: Error }
  /** The reply was lost, and so was the question of what became of the upload. */
  | { phase: "unknown"; error: Error };

const progressPath = (progressId: string): string => `/api/imports/progress/${progressId}`;

function bodyOf(files: ChosenFile[]): Blob | FormData {
  const [only, ...others] = files;
  if (only && others.length === 0) return only.file;
  const form = new FormData();
  for (const { path, file } of files.toSorted((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }))) {
    form.append("file", file, path);
  }
  return form;
}

const isRefusal = (error: unknown): boolean => error instanceof ApiError && error.status >= 400 && error.status < 500;

/** Ends an upload that broke off. Only the server knows whether it was stored, so it is asked. */
export function settleUpload(progressId: string, ifNotStored: UploadOutcome): Promise<UploadOutcome> {
  return apiSend<Cancellation>("DELETE", progressPath(progressId)).then(
    ({ stored }): UploadOutcome =>
      stored ? { phase: "done", result: stored, cancelledTooLate: ifNotStored.phase === "cancelled" } : ifNotStored,
    (unanswered: Error) => ({ phase: "unknown", error: unanswered }),
  );
}

/** Sends the files as one import. */
export async function sendUpload(files: ChosenFile[], progressId: string, signal: AbortSignal): Promise<UploadOutcome> {
  const path = `/api/imports?${new URLSearchParams({ progress: progressId, name: files[0]?.path ?? "" })}`;
  try {
    return { phase: "done", result: await apiSend<ImportResult>("POST", path, bodyOf(files), signal) };
  } catch (error) {
    const failed = { phase: "failed", error: error as Error } as const;
    if (isRefusal(error)) return failed;
    return settleUpload(progressId, signal.aborted ? { phase: "cancelled" } : failed);
  }
}

export function useUploadProgress(progressId: string): UploadProgress {
  const path = progressPath(progressId);
  const { data } = useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<UploadProgress>(path, signal),
    refetchInterval: 400,
    gcTime: 0,
  });
  return data ?? { bytes: 0, requests: 0, stored: false };
}
