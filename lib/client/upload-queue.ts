import { useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect, useEffectEvent, useState } from "react";
import { formatCount } from "@/lib/base/words";
import { apiGet } from "./api";
import type { ChosenFile } from "./chosen-files";
import { buildListHref } from "./list-params";
import { type ImportResult, sendUpload, settleUpload, takeInterruptedUploads, type UploadOutcome, useLeaveGuard } from "./upload";

export interface QueuedUpload {
  /** Also the upload's progress id on the server. */
  id: string;
  label: string;
  totalBytes: number;
  state: { phase: "waiting" } | { phase: "running" } | { phase: "cancelling" } | UploadOutcome;
  /** The path of the page that was open when the upload ended. */
  endedOn?: string;
  /** The pasted text, kept until it is stored, so that it can be edited after a failure. */
  text?: string;
}

export interface UploadQueue {
  /** The unfinished uploads, and those that ended since the queue was last idle. They run one at a time, in this order. */
  uploads: QueuedUpload[];
  addFiles: (files: ChosenFile[] | Promise<ChosenFile[]>) => void;
  addText: (text: string) => void;
  cancel: (id: string) => void;
  dismiss: (id: string) => void;
}

/** The sessionStorage key for the ids of the imports whose summaries are on screen, so that a reload shows them again. */
const SHOWN_IMPORTS_KEY = "prefixscope-import";

export function isUnderWay({ state: { phase } }: QueuedUpload): boolean {
  return phase === "waiting" || phase === "running" || phase === "cancelling";
}

async function loadShownImports(): Promise<QueuedUpload[]> {
  const ids = sessionStorage.getItem(SHOWN_IMPORTS_KEY)?.split(" ").filter(Boolean) ?? [];
  const results = await Promise.all(ids.map((id) => apiGet<ImportResult>(`/api/imports/${id}`).catch(() => null)));
  return results
    .filter((result) => result !== null)
    .map((result) => ({ id: result.id, label: result.name, totalBytes: 0, state: { phase: "done", result } }));
}

/** Asks the server what became of each upload that the previous page left unfinished. */
function settleInterrupted(): Promise<QueuedUpload[]> {
  return Promise.all(
    takeInterruptedUploads().map(async ({ id, label }) => {
      const error = new Error(`The page was reloaded or left before ${label} was stored. Import it again.`);
      return { id, label, totalBytes: 0, state: await settleUpload(id, { phase: "failed", error }) };
    }),
  );
}

function createUpload(files: ChosenFile[]): QueuedUpload {
  const [first] = files;
  return {
    // crypto.randomUUID is missing on plain HTTP hosts.
    id: crypto.getRandomValues(new Uint32Array(4)).join("-"),
    label: first && files.length === 1 ? first.path : formatCount(files.length, "file"),
    totalBytes: files.reduce((sum, { file }) => sum + file.size, 0),
    state: first ? { phase: "waiting" } : { phase: "failed", error: new Error("There are no files in what you chose.") },
  };
}

export function useUploadQueue(): UploadQueue {
  const [uploads, setUploads] = useState<QueuedUpload[]>([]);
  // An upload outlives the render that started it, so it reads the current queue from this mutable object.
  const [queue] = useState(() => ({ uploads, last: Promise.resolve(), stops: new Map<string, AbortController>() }));
  const client = useQueryClient();
  const router = useRouter();

  function show(next: QueuedUpload[]): void {
    queue.uploads = next;
    setUploads(next);
    sessionStorage.setItem(
      SHOWN_IMPORTS_KEY,
      next.flatMap(({ state }) => (state.phase === "done" ? state.result.id : [])).join(" "),
    );
  }

  // If the user has started an upload meanwhile, the old summaries are dropped. Interrupted uploads are always shown.
  const restore = useEffectEvent((shown: QueuedUpload[], interrupted: QueuedUpload[]) =>
    show(queue.uploads.length === 0 ? [...shown, ...interrupted] : [...interrupted, ...queue.uploads]),
  );
  useEffect(() => {
    void Promise.all([loadShownImports(), settleInterrupted()]).then(([shown, interrupted]) => restore(shown, interrupted));
  }, []);
  useLeaveGuard(uploads.filter(isUnderWay));

  function change(id: string, changes: Partial<QueuedUpload>): void {
    show(queue.uploads.map((upload) => (upload.id === id ? { ...upload, ...changes } : upload)));
  }

  async function run(id: string, files: ChosenFile[], signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    change(id, { state: { phase: "running" } });
    const startedOn = window.location.pathname;
    const state = await sendUpload(files, id, signal);
    const endedOn = window.location.pathname;
    queue.stops.delete(id);
    change(id, { state, endedOn, ...(state.phase === "done" && { text: undefined }) });
    void client.invalidateQueries();
    // Open the result, unless the user has cancelled, added more files or moved to another page. The summary has a link for
    // them.
    if (state.phase !== "done" || signal.aborted || queue.uploads.length > 1 || endedOn !== startedOn) return;
    const [only, ...others] = state.result.sessions;
    router.push(only && others.length === 0 ? `/sessions/${only.id}` : buildListHref({ import: state.result.id }));
  }

  function append(upload: QueuedUpload): void {
    show([...(queue.uploads.some(isUnderWay) ? queue.uploads : []), upload]);
  }

  function add(files: ChosenFile[], text?: string): void {
    const upload = { ...createUpload(files), text };
    append(upload);
    if (!isUnderWay(upload)) return;
    const stop = new AbortController();
    queue.stops.set(upload.id, stop);
    queue.last = queue.last.then(() => run(upload.id, files, stop.signal));
  }

  function cancel(id: string): void {
    const isRunning = queue.uploads.some((upload) => upload.id === id && upload.state.phase === "running");
    change(id, { state: { phase: isRunning ? "cancelling" : "cancelled" } });
    queue.stops.get(id)?.abort();
    queue.stops.delete(id);
  }

  return {
    uploads,
    addFiles: (files) =>
      void Promise.resolve(files).then(add, (error: Error) => append({ ...createUpload([]), state: { phase: "failed", error } })),
    addText: (text) => add([{ path: "pasted text", file: new Blob([text]) }], text),
    cancel,
    dismiss: (id) => show(queue.uploads.filter((upload) => upload.id !== id)),
  };
}
