import { keepPreviousData, type UseQueryResult, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { ShareLevel } from "@/lib/model/vocabulary";
import type { SessionAnswers, SessionQuery } from "@/lib/report/session-detail";
import type { SessionView } from "@/lib/report/session-view";
import { apiGet } from "./api";

export type SessionSource = { kind: "session"; id: string } | { kind: "shared"; token: string };

/** A member gets the first three fields, and a guest the last two. */
export interface OpenSession extends SessionView {
  id?: string;
  revision?: number | string;
  tags?: string[];
  level?: ShareLevel;
  expiresAt?: string | null;
}

export type PaneQuery = Exclude<SessionQuery, { kind: "view" }>;

const POLL_MS = 2000;

function pathOf(source: SessionSource): string {
  return source.kind === "session"
    ? `/api/sessions/${encodeURIComponent(source.id)}`
    : `/api/shared/${encodeURIComponent(source.token)}`;
}

/** The session, loaded anew whenever its revision moves. A share link covers fixed requests, so it is not watched. */
export function useOpenSession(source: SessionSource): { view: UseQueryResult<OpenSession>; watchError: Error | null } {
  const path = pathOf(source);
  const client = useQueryClient();
  const view = useQuery({
    queryKey: ["session", path],
    queryFn: ({ signal }) => apiGet<OpenSession>(path, signal),
    structuralSharing: false,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const latest = useQuery({
    queryKey: ["session-revision", path],
    queryFn: ({ signal }) => apiGet<Pick<OpenSession, "revision">>(`${path}/revision`, signal),
    enabled: source.kind === "session" && view.data !== undefined,
    refetchInterval: POLL_MS,
    gcTime: 0,
  });
  const staleAt = latest.data && latest.data.revision !== view.data?.revision ? latest.dataUpdatedAt : null;
  useEffect(() => {
    // A load that is under way is left to finish, or a fast-growing session would never show.
    if (staleAt) void client.refetchQueries({ queryKey: ["session", path] }, { cancelRefetch: false });
  }, [client, path, staleAt]);
  return { view, watchError: latest.error };
}

/** The session as if `target` had served every turn. */
export function useTargetView(source: SessionSource, session: OpenSession, target: string): UseQueryResult<SessionView> {
  const path = `${pathOf(source)}?${new URLSearchParams({ target })}`;
  return useQuery({
    queryKey: ["session-target", path, session.revision],
    queryFn: ({ signal }) => apiGet<SessionView>(path, signal),
    placeholderData: (previous, query) => (query?.queryKey[1] === path ? previous : undefined),
    staleTime: Number.POSITIVE_INFINITY,
    structuralSharing: false,
  });
}

function fetchAnswer<Query extends PaneQuery>(
  source: SessionSource,
  query: Query,
  signal?: AbortSignal,
): Promise<SessionAnswers[Query["kind"]]> {
  return apiGet(`${pathOf(source)}/query?${new URLSearchParams({ q: JSON.stringify(query) })}`, signal);
}

/** The last answer stays until the next arrives, so that a pane does not flash while the selection moves. */
export function useAnswer<Query extends PaneQuery>(
  source: SessionSource,
  session: OpenSession,
  query: Query,
): UseQueryResult<{ answer: SessionAnswers[Query["kind"]] }> {
  return useQuery({
    queryKey: ["session-answer", pathOf(source), session.revision, query],
    queryFn: async ({ signal }) => ({ answer: await fetchAnswer(source, query, signal) }),
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 60_000,
  });
}
