import { useQueryStates } from "nuqs";
import { createContext, use, useMemo, useState } from "react";
import { useTargetView } from "@/lib/client/session-data";
import { PLACE_KEYS, PLACE_PARSERS, type SessionPlace } from "@/lib/client/session-place";
import { findTarget, type OpenSession, type SessionReader } from "@/lib/client/session-reader";
import type { Framework } from "@/lib/recipes/frameworks";
import { buildAddress, resolveAddress } from "@/lib/view/timeline/address";
import { buildOutline, type Outline } from "@/lib/view/timeline/outline";
import type { Selection } from "@/lib/view/timeline/selection";

/**
 * The state that all panes of the session screen share. The selection is derived from the URL, and changed by changing the URL.
 */
export interface ScreenState {
  reader: SessionReader;
  /** The view that every pane renders: the target model's once that has loaded, else the same as `logged`. */
  session: OpenSession;
  /** The view of the session as it really happened. */
  logged: OpenSession;
  /** The chosen target model, which `session` shows only once its view has loaded. */
  wanted: { target: string | null; error: Error | null; retry(): void };
  /** Whether a member has revealed secrets. This is not in the URL, so a link or a reload never reveals them. */
  secrets: { revealed: boolean; setRevealed(revealed: boolean): void };
  /** The framework that the user chose for recipes. It is "" for none, and undefined until they choose. */
  framework: { chosen: Framework | "" | undefined; choose(framework: Framework | ""): void };
  outline: Outline;
  selection: Selection;
  place: SessionPlace;
  /** Changes URL parameters. A change of tab adds a browser history entry; any other change replaces the current entry. */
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
  const [chosen, choose] = useState<Framework | "">();
  const target = findTarget(logged, place.target);
  const { data: session = logged, error, refetch } = useTargetView(reader, logged, target);
  const outline = useMemo(() => buildOutline(session), [session]);
  const { requestIndex, blockIndex, editIndex, findingIndex } = useMemo(() => resolveAddress(outline, place), [outline, place]);
  const selection = useMemo(
    () => ({ requestIndex, blockIndex, editIndex, findingIndex }),
    [requestIndex, blockIndex, editIndex, findingIndex],
  );
  return useMemo(() => {
    const go: ScreenState["go"] = (changes) => {
      const leavesTab = changes.tab !== undefined && changes.tab !== place.tab;
      // Leaving a tab turns raw JSON off, so that the next tab opens in its usual form.
      const reset = leavesTab && place.pane === "json" ? { pane: null } : {};
      void setPlace({ ...reset, ...changes }, { history: leavesTab ? "push" : "replace" });
    };
    const select: ScreenState["select"] = (next, changes) => go({ ...buildAddress(outline, next), ...changes });
    const wanted = { target, error, retry: () => void refetch() };
    const secrets = { revealed, setRevealed };
    return { reader, session, logged, wanted, secrets, framework: { chosen, choose }, outline, selection, place, go, select };
  }, [reader, session, logged, target, error, refetch, revealed, chosen, outline, selection, place, setPlace]);
}

/** Pass this to `select` from outside the timeline, to bring the new selection into view. */
export const IN_TIMELINE = { tab: "timeline", pane: "selected" } as const;
