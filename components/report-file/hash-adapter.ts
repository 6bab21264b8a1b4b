import { renderQueryString, type unstable_AdapterInterface, unstable_createAdapterProvider } from "nuqs/adapters/custom";
import { useMemo, useSyncExternalStore } from "react";

/**
 * A nuqs adapter that keeps the URL parameters after the `#`. That is the only part of its URL that a local file can change in
 * every browser.
 */

const HASH_CHANGE = "hashchange";

const parseHash = (hash: string): URLSearchParams => new URLSearchParams(hash.slice(1));

function subscribe(onChange: () => void): () => void {
  window.addEventListener(HASH_CHANGE, onChange);
  return () => window.removeEventListener(HASH_CHANGE, onChange);
}

export function setHash(search: URLSearchParams, history: "push" | "replace"): void {
  const url = new URL(window.location.href);
  url.hash = renderQueryString(search).slice(1);
  window.history[`${history}State`](null, "", url);
  window.dispatchEvent(new Event(HASH_CHANGE));
}

function useHash(): unstable_AdapterInterface {
  const hash = useSyncExternalStore(subscribe, () => window.location.hash);
  return useMemo(
    () => ({
      searchParams: parseHash(hash),
      getSearchParamsSnapshot: () => parseHash(window.location.hash),
      updateUrl: (search, { history }) => setHash(search, history),
    }),
    [hash],
  );
}

export const HashAdapter = unstable_createAdapterProvider(useHash);
