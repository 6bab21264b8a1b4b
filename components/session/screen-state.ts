import { createContext, use, useMemo } from "react";
import type { OpenSession, SessionSource } from "@/lib/client/session-data";
import { type SessionPlace, useSessionPlace } from "@/lib/client/session-place";
import { type Outline, outlineOf } from "@/lib/view/timeline/outline";
import { addressOf, type Selection, selectionAt } from "@/lib/view/timeline/selection";

/** What every pane of the session screen shares: the session and the one selection. */
export interface ScreenState {
  source: SessionSource;
  session: OpenSession;
  outline: Outline;
  selection: Selection;
  place: SessionPlace;
  /** A change of tab is a step in the browser's history; any other change replaces the address. */
  go(changes: Partial<SessionPlace>): void;
  select(selection: Selection, changes?: Partial<SessionPlace>): void;
}

export const ScreenStateContext = createContext<ScreenState | null>(null);

export function useScreenState(): ScreenState {
  const screen = use(ScreenStateContext);
  if (!screen) throw new Error("A pane of the session screen must be inside <Workbench>.");
  return screen;
}

export function useNewScreenState(source: SessionSource, session: OpenSession): ScreenState {
  const [place, setPlace] = useSessionPlace();
  const { requestIndex, cause, blockNumber } = place;
  const outline = useMemo(() => outlineOf(session), [session]);
  const selection = useMemo(
    () => selectionAt(outline, { requestIndex, cause, blockNumber }),
    [outline, requestIndex, cause, blockNumber],
  );
  return useMemo(() => {
    const go: ScreenState["go"] = (changes) => {
      const leavesTab = changes.tab !== undefined && changes.tab !== place.tab;
      // Raw JSON is a look aside. The next tab opens as itself.
      const reset = leavesTab && place.pane === "json" ? { pane: null } : {};
      void setPlace({ ...reset, ...changes }, { history: leavesTab ? "push" : "replace" });
    };
    const select: ScreenState["select"] = (next, changes) => go({ ...addressOf(outline, next), ...changes });
    return { source, session, outline, selection, place, go, select };
  }, [source, session, outline, selection, place, setPlace]);
}

/** Goes with a selection made outside the timeline, to show what it is about. */
export const IN_TIMELINE = { tab: "timeline", pane: "selected" } as const;
