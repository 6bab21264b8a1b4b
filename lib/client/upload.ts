import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect, useRef, useState } from "react";
import { counted } from "@/lib/model/words";
import type { ImportResult } from "@/lib/server/imports/get-import";
import { apiGet, apiSend } from "./api";
import type { ChosenFile } from "./chosen-files";
import { listHref } from "./list-params";

export type UploadState =
  | { phase: "idle" }
  | { phase: "running"; progressId: string; label: string; totalBytes: number }
  | { phase: "cancelled" }
  | { phase: "failed"; error: Error }
  | { phase: "done"; result: ImportResult; endedOn?: string };

export interface Upload {
  state: UploadState;
  /** Does nothing while another upload runs. */
  start: (files: ChosenFile[] | Promise<ChosenFile[]>) => void;
  cancel: () => void;
  dismiss: () => void;
}

export type { ImportResult };

/** The id of the import whose summary is showing, so that a reload does not lose its problems. */
const SHOWN_IMPORT = "prefixscope-import";

function formOf(files: ChosenFile[]): FormData {
  const form = new FormData();
  for (const { path, file } of files.toSorted((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }))) {
    form.append("file", file, path);
  }
  return form;
}

export function useUpload(): Upload {
  const [state, setState] = useState<UploadState>({ phase: "idle" });
  const running = useRef<AbortController | null>(null);
  const client = useQueryClient();
  const router = useRouter();

  useEffect(() => {
    const id = sessionStorage.getItem(SHOWN_IMPORT);
    if (!id) return;
    apiGet<ImportResult>(`/api/imports/${id}`).then(
      (result) => setState((current) => (current.phase === "idle" ? { phase: "done", result } : current)),
      () => sessionStorage.removeItem(SHOWN_IMPORT),
    );
  }, []);

  async function send(files: ChosenFile[], signal: AbortSignal): Promise<void> {
    const [first] = files;
    if (!first) throw new Error("There are no files in what you chose.");
    // crypto.randomUUID is missing on plain HTTP hosts.
    const progressId = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const label = files.length === 1 ? first.path : counted(files.length, "file");
    setState({ phase: "running", progressId, label, totalBytes: files.reduce((sum, { file }) => sum + file.size, 0) });

    const path = `/api/imports?${new URLSearchParams({ progress: progressId, name: first.path })}`;
    const startedOn = window.location.pathname;
    const result = await apiSend<ImportResult>("POST", path, files.length === 1 ? first.file : formOf(files), signal);
    sessionStorage.setItem(SHOWN_IMPORT, result.id);
    setState({ phase: "done", result, endedOn: window.location.pathname });
    // Whoever went elsewhere during a long upload is left there, with the summary's link.
    if (window.location.pathname !== startedOn) return;
    const [only, ...others] = result.sessions;
    router.push(only && others.length === 0 ? `/sessions/${only.id}` : listHref({ import: result.id }));
  }

  async function start(files: ChosenFile[] | Promise<ChosenFile[]>): Promise<void> {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    sessionStorage.removeItem(SHOWN_IMPORT);
    try {
      await send(await files, signal);
    } catch (error) {
      setState(signal.aborted ? { phase: "cancelled" } : { phase: "failed", error: error as Error });
    }
    running.current = null;
    await client.invalidateQueries();
  }

  function dismiss(): void {
    sessionStorage.removeItem(SHOWN_IMPORT);
    setState({ phase: "idle" });
  }

  return { state, start, cancel: () => running.current?.abort(), dismiss };
}

export function useUploadProgress(progressId: string): { bytes: number; requests: number } {
  const path = `/api/imports/progress/${progressId}`;
  const { data } = useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<{ bytes: number; requests: number }>(path, signal),
    refetchInterval: 400,
    gcTime: 0,
  });
  return data ?? { bytes: 0, requests: 0 };
}
