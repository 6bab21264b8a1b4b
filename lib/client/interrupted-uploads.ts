import { useEffect, useEffectEvent } from "react";

/** A reload or a closed tab ends the page's uploads. The browser asks first, and the next page says what became of them. */

export interface InterruptedUpload {
  /** The upload's name when asking for progress. */
  id: string;
  label: string;
}

const STORAGE_KEY = "prefixscope-interrupted";

export function useLeaveGuard(underWay: InterruptedUpload[]): void {
  // The list is written only as the page goes. A duplicated tab copies the storage, and must not cancel this tab's uploads.
  const remember = useEffectEvent(() =>
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(underWay.map(({ id, label }) => ({ id, label })))),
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

/** The uploads that were under way when this tab's last page went. Each is given once. */
export function takeInterruptedUploads(): InterruptedUpload[] {
  const stored = sessionStorage.getItem(STORAGE_KEY);
  sessionStorage.removeItem(STORAGE_KEY);
  return JSON.parse(stored ?? "[]");
}
