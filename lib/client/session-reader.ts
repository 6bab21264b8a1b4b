import type { ShareLevel } from "@/lib/base/vocabulary";
import type { PaneQuery, SessionAnswers } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import { apiGet } from "./api";

/**
 * The session screen gets all its data through a `SessionReader`. There are two: `createServerReader` below, and
 * `createFileReader` for a report file. `SESSION_KEYS` are the React Query keys, which server rendering and the browser share.
 */

export type SessionSource = { kind: "session"; id: string } | { kind: "shared"; token: string };

/**
 * A member's view has `id`, `revision` and `tags`. A share link's has `level` and `expiresAt`, and a report file's has `level`.
 */
export interface OpenSession extends SessionView {
  id?: string;
  revision?: number | string;
  tags?: string[];
  level?: ShareLevel;
  expiresAt?: string | null;
}

export interface SessionReader {
  /** Identifies the session in query keys. For the server it is the session's API path. */
  key: string;
  /** What the user has opened, as a word for sentences ("This link does not include…"). Null for a member. */
  medium: "link" | "file" | null;
  view(target: string | null, signal?: AbortSignal): Promise<OpenSession>;
  /** Resolves to null if a report file left the answer out to stay small. Only a member's reader can `reveal` secrets. */
  answer<Query extends PaneQuery>(
    query: Query,
    options: { signal: AbortSignal; reveal: boolean },
  ): Promise<SessionAnswers[Query["kind"]] | null>;
}

export function buildSessionPath(source: SessionSource): string {
  return source.kind === "session"
    ? `/api/sessions/${encodeURIComponent(source.id)}`
    : `/api/shared/${encodeURIComponent(source.token)}`;
}

export function createServerReader(source: SessionSource): SessionReader {
  const path = buildSessionPath(source);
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

/** Adds the view's target model, if it has one, to a pane's query. */
export const addTarget = <Query extends PaneQuery>({ target }: SessionView, query: Query): Query =>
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
    addTarget(session, query),
  ],
};

/** Returns the model named in the URL if it is one of the view's targets, else null. */
export const findTarget = ({ targets }: SessionView, named: string | null): string | null =>
  targets.find((model) => model === named) ?? null;
