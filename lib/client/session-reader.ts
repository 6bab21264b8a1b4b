import type { ShareLevel } from "@/lib/model/vocabulary";
import type { PaneQuery, SessionAnswers } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import { apiGet } from "./api";

/** Where the session screen gets its data, and the keys under which a page's server and its browser both keep it. */

export type SessionSource = { kind: "session"; id: string } | { kind: "shared"; token: string };

/** A member gets the first three fields, and a guest or the reader of a file the last two. */
export interface OpenSession extends SessionView {
  id?: string;
  revision?: number | string;
  tags?: string[];
  level?: ShareLevel;
  expiresAt?: string | null;
}

export interface SessionReader {
  /** Tells its session from every other. */
  key: string;
  /** What to call the thing that the reader holds, where it is not the session itself. */
  medium: "link" | "file" | null;
  view(target: string | null, signal?: AbortSignal): Promise<OpenSession>;
  /** Null where a report file has no room for the answer. Only a member's reader can `reveal` secrets. */
  answer<Query extends PaneQuery>(
    query: Query,
    options: { signal: AbortSignal; reveal: boolean },
  ): Promise<SessionAnswers[Query["kind"]] | null>;
}

export function pathOf(source: SessionSource): string {
  return source.kind === "session"
    ? `/api/sessions/${encodeURIComponent(source.id)}`
    : `/api/shared/${encodeURIComponent(source.token)}`;
}

export function serverReader(source: SessionSource): SessionReader {
  const path = pathOf(source);
  return {
    key: path,
    medium: source.kind === "shared" ? "link" : null,
    view: (target, signal) => apiGet(target ? `${path}?${new URLSearchParams({ target })}` : path, signal),
    answer(query, { signal, reveal }) {
      const params = new URLSearchParams({ q: JSON.stringify(query), ...(reveal && { reveal: "1" }) });
      return apiGet(`${path}/query?${params}`, signal);
    },
  };
}

/** A pane's query, for the model that the screen shows. */
export const askedOf = <Query extends PaneQuery>({ target }: SessionView, query: Query): Query =>
  target ? { ...query, target } : query;

export const SESSION_KEYS = {
  logged: (key: string): unknown[] => ["session", key],
  target: (key: string, { revision }: OpenSession, target: string | null): unknown[] => [
    "session-target",
    key,
    target,
    revision ?? null,
  ],
  answer: (key: string, session: OpenSession, query: PaneQuery): unknown[] => [
    "session-answer",
    key,
    session.revision ?? null,
    askedOf(session, query),
  ],
};

/** An address can name any model. One that is no target here is passed over. */
export const targetIn = ({ targets }: SessionView, named: string | null): string | null =>
  targets.find((model) => model === named) ?? null;
