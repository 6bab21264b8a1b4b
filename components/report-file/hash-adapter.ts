import { renderQueryString, type unstable_AdapterInterface, unstable_createAdapterProvider } from "nuqs/adapters/custom";
import { useMemo, useSyncExternalStore } from "react";

/** Keeps the reader's place after the `#`, the one part of its address that a file may change wherever it is opened. */

const MOVED = "hashchange";

const searchIn = (hash: string): URLSearchParams => new URLSearchParams(hash.slice(1));

function subscribe(onChange: () => void): () => void {
  window.addEventListener(MOVED, onChange);
  return () => window.removeEventListener(MOVED, onChange);
}

export function setHash(search: URLSearchParams, history: "push" | "replace"): void {
  const url = new URL(window.location.href);
  url.hash = renderQueryString(search).slice(1);
  window.history[`${history}State`](null, "", url);
  window.dispatchEvent(new Event(MOVED));
}

function useHash(): unstable_AdapterInterface {
  const hash = useSyncExternalStore(subscribe, () => window.location.hash);
  return useMemo(
    () => ({
      searchParams: searchIn(hash),
      getSearchParamsSnapshot: () => searchIn(window.location.hash),
      updateUrl: (search, { history }) => setHash(search, history),
    }),
    [hash],
  );
}

export const HashAdapter = unstable_createAdapterProvider(useHash);
