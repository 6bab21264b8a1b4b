import { useSyncExternalStore } from "react";

const never = (): (() => void) => () => {};

/** False on the server and while its HTML is hydrated, when the reader's clock and zone must not be read. */
export function useInBrowser(): boolean {
  return useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
}
