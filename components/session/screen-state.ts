import { useQueryStates } from "nuqs";
import { createContext, use, useMemo, useState } from "react";
import { useTargetView } from "@/lib/client/session-data";
import { PLACE_KEYS, PLACE_PARSERS, type SessionPlace } from "@/lib/client/session-place";
import { type OpenSession, type SessionReader, targetIn } from "@/lib/client/session-reader";
import { buildAddress, resolveAddress } from "@/lib/view/timeline/address";
import { type Outline, outlineOf } from "@/lib/view/timeline/outline";
import type { Selection } from "@/lib/view/timeline/selection";

/** What every pane of the session screen shares: the session and the one selection. */
export interface ScreenState {
  reader: SessionReader;
  /** As the target model would have had it, once one is chosen and judged. Every pane draws this one. */
  session: OpenSession;
  logged: OpenSession;
  /** The target that is chosen, which `session` may not show yet. */
  wanted: { target: string | null; error: Error | null; retry(): void };
  /** Whether a member has asked to see secrets. It is no part of the address, so no link or reload carries it. */
  secrets: { revealed: boolean; setRevealed(revealed: boolean): void };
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
  if (!screen) throw new Error("A pane of the session screen must be inside <SessionScreen>.");
  return screen;
}

export function useNewScreenState(reader: SessionReader, logged: OpenSession): ScreenState {
  const [place, setPlace] = useQueryStates(PLACE_PARSERS, PLACE_KEYS);
  const [revealed, setRevealed] = useState(false);
  const target = targetIn(logged, place.target);
  const { data: session = logged, error, refetch } = useTargetView(reader, logged, target);
  const outline = useMemo(() => outlineOf(session), [session]);
  const { requestIndex, blockIndex, editIndex, findingIndex } = useMemo(() => resolveAddress(outline, place), [outline, place]);
  const selection = useMemo(
    () => ({ requestIndex, blockIndex, editIndex, findingIndex }),
    [requestIndex, blockIndex, editIndex, findingIndex],
  );
  return useMemo(() => {
    const go: ScreenState["go"] = (changes) => {
      const leavesTab = changes.tab !== undefined && changes.tab !== place.tab;
      // Raw JSON is a look aside. The next tab opens as itself.
      const reset = leavesTab && place.pane === "json" ? { pane: null } : {};
      void setPlace({ ...reset, ...changes }, { history: leavesTab ? "push" : "replace" });
    };
    const select: ScreenState["select"] = (next, changes) => go({ ...buildAddress(outline, next), ...changes });
    const wanted = { target, error, retry: () => void refetch() };
    return { reader, session, logged, wanted, secrets: { revealed, setRevealed }, outline, selection, place, go, select };
  }, [reader, session, logged, target, error, refetch, revealed, outline, selection, place, setPlace]);
}

/** Goes with a selection made outside the timeline, to show what it is about. */
export const IN_TIMELINE = { tab: "timeline", pane: "selected" } as const;
