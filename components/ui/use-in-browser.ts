import { useSyncExternalStore } from "react";

const subscribeToNothing = (): (() => void) => () => {};

/** False on the server and during hydration. Until it is true, a component must not read the user's clock or time zone. */
export function useInBrowser(): boolean {
  return useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
}
