import { useState } from "react";
import type { ListedSession, SessionPage } from "./list";
import { buildListHref, type ListParams } from "./list-params";

export type Selected = Pick<ListedSession, "id" | "canDelete">;

export interface ListSelection {
  sessions: Selected[];
  has: (id: string) => boolean;
  add: (sessions: Selected[]) => void;
  remove: (ids: string[]) => void;
  replace: (sessions: Selected[]) => void;
  clear: () => void;
}

const NONE: ReadonlyMap<string, Selected> = new Map();

/**
 * Drops selected sessions that have left the list. That is only possible if the page holds the whole list; otherwise the server
 * filters them when deleting.
 */
function keepListed(chosen: Selected[], list: SessionPage | undefined): Selected[] {
  if (!list || list.sessions.length < list.total) return chosen;
  return chosen.filter(({ id }) => list.sessions.some((session) => session.id === id));
}

/** The ticked sessions. They survive paging and sorting. Changing a filter clears them, so that no hidden session is deleted. */
export function useListSelection({ page, sort, order, ...filters }: ListParams, list: SessionPage | undefined): ListSelection {
  const filterKey = buildListHref(filters);
  const [state, setState] = useState({ filterKey, chosen: NONE });
  if (state.filterKey !== filterKey) setState({ filterKey, chosen: NONE });

  // Ignores an update that arrives after the filters have changed, such as a late answer to "Select all".
  const change = (next: (chosen: Selected[]) => Selected[]): void =>
    setState((current) => {
      if (current.filterKey !== filterKey) return current;
      const sessions = next([...current.chosen.values()]);
      return { filterKey, chosen: new Map(sessions.map((session) => [session.id, session])) };
    });
  return {
    sessions: keepListed([...state.chosen.values()], list),
    has: (id) => state.chosen.has(id),
    add: (sessions) => change((chosen) => [...chosen, ...sessions]),
    remove: (ids) => change((chosen) => chosen.filter(({ id }) => !ids.includes(id))),
    replace: (sessions) => change(() => sessions),
    clear: () => change(() => []),
  };
}
