import { useState } from "react";
import type { ListedSession, SessionPage } from "./list";
import { type ListParams, listHref } from "./list-params";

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

/** A page that holds the whole list shows that a session has left it. Of a longer list only the server can tell. */
function stillListed(chosen: Selected[], list: SessionPage | undefined): Selected[] {
  if (!list || list.sessions.length < list.total) return chosen;
  return chosen.filter(({ id }) => list.sessions.some((session) => session.id === id));
}

/** A selection outlasts paging and sorting. Another filter ends it, so that nothing is deleted which the list does not show. */
export function useListSelection({ page, sort, order, ...filters }: ListParams, list: SessionPage | undefined): ListSelection {
  const view = listHref(filters);
  const [state, setState] = useState({ view, chosen: NONE });
  if (state.view !== view) setState({ view, chosen: NONE });

  // An answer that arrives after the filter has changed is for another list.
  const change = (next: (chosen: Selected[]) => Selected[]): void =>
    setState((current) =>
      current.view === view ? { view, chosen: new Map(next([...current.chosen.values()]).map((own) => [own.id, own])) } : current,
    );
  return {
    sessions: stillListed([...state.chosen.values()], list),
    has: (id) => state.chosen.has(id),
    add: (sessions) => change((chosen) => [...chosen, ...sessions]),
    remove: (ids) => change((chosen) => chosen.filter(({ id }) => !ids.includes(id))),
    replace: (sessions) => change(() => sessions),
    clear: () => change(() => []),
  };
}
