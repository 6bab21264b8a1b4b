import { useEffect, useEffectEvent } from "react";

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
