import { useState } from "react";
import type { ListedSession } from "./list";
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

/** It outlasts paging and sorting. Another filter ends it, so that nothing is deleted which the list does not show. */
export function useListSelection({ page, sort, order, ...filters }: ListParams): ListSelection {
  const view = listHref(filters);
  const [state, setState] = useState({ view, chosen: NONE });
  if (state.view !== view) setState({ view, chosen: NONE });

  // An answer that arrives after the filter has changed is for another list.
  const change = (next: (chosen: Selected[]) => Selected[]): void =>
    setState((current) =>
      current.view === view ? { view, chosen: new Map(next([...current.chosen.values()]).map((own) => [own.id, own])) } : current,
    );
  return {
    sessions: [...state.chosen.values()],
    has: (id) => state.chosen.has(id),
    add: (sessions) => change((chosen) => [...chosen, ...sessions]),
    remove: (ids) => change((chosen) => chosen.filter(({ id }) => !ids.includes(id))),
    replace: (sessions) => change(() => sessions),
    clear: () => change(() => []),
  };
}
