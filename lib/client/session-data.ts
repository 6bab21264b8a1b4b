import { keepPreviousData, skipToken, type UseQueryResult, useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect } from "react";
import type { PaneQuery, SessionAnswers } from "@/lib/protocol/session-detail";
import type { AnalysisFailure } from "@/lib/server/sessions/analysis-failure";
import type { SessionState } from "@/lib/server/sessions/session-state";
import { apiGet } from "./api";
import { JUST_FETCHED_MS } from "./query-client";
import { addTarget, type OpenSession, SESSION_KEYS, type SessionReader } from "./session-reader";

export type { AnalysisFailure };

const POLL_MS = 2000;

interface WatchedSession {
  view: UseQueryResult<OpenSession>;
  watchError: Error | null;
  analysisFailure: AnalysisFailure | undefined;
}

/**
 * Loads a session, polls its revision, and reloads the session when the revision changes. A share link covers a fixed set of
 * requests, so it is not polled.
 */
export function useOpenSession(reader: SessionReader): WatchedSession {
  const { key } = reader;
  const client = useQueryClient();
  const view = useQuery({
    queryKey: SESSION_KEYS.logged(key),
    queryFn: ({ signal }) => reader.view(null, signal),
    structuralSharing: false,
    refetchOnWindowFocus: false,
    staleTime: JUST_FETCHED_MS,
    gcTime: 0,
  });
  const latest = useQuery({
    queryKey: ["session-revision", key],
    queryFn: ({ signal }) => apiGet<SessionState>(`${key}/revision`, signal),
    enabled: reader.medium === null && (view.data !== undefined || view.errorUpdateCount > 0),
    refetchInterval: POLL_MS,
    gcTime: 0,
  });
  // A session that failed to load is not requested again on every poll, because that load may be what overwhelms the server.
  const staleAt = latest.data && view.data && latest.data.revision !== view.data.revision ? latest.dataUpdatedAt : null;
  useEffect(() => {
    // `cancelRefetch: false` lets a running load finish. Otherwise a fast-growing session would never appear.
    if (staleAt) void client.refetchQueries({ queryKey: SESSION_KEYS.logged(key) }, { cancelRefetch: false });
  }, [client, key, staleAt]);
  return { view, watchError: latest.error, analysisFailure: latest.data?.analysisFailure };
}

/** Loads the session as if `target` had served every turn. The previous target's view stays on screen while the next loads. */
export function useTargetView(reader: SessionReader, logged: OpenSession, target: string | null): UseQueryResult<OpenSession> {
  return useQuery({
    queryKey: SESSION_KEYS.target(reader.key, logged, target),
    queryFn: target ? ({ signal }) => reader.view(target, signal) : skipToken,
    placeholderData: (previous) => (target ? previous : undefined),
    staleTime: Number.POSITIVE_INFINITY,
    structuralSharing: false,
  });
}

/**
 * Loads a pane's data, or nothing if `query` is null. The previous answer stays on screen while the next loads, so that the pane
 * does not flash.
 */
export function useAnswer<Query extends PaneQuery>(
  reader: SessionReader,
  session: OpenSession,
  query: Query | null,
  reveal: boolean,
): UseQueryResult<{ answer: SessionAnswers[Query["kind"]] | null }> {
  return useQuery({
    queryKey: query ? [...SESSION_KEYS.answer(reader.key, session, query), ...(reveal ? ["revealed"] : [])] : ["no-answer"],
    queryFn: query
      ? async ({ signal }) => ({ answer: await reader.answer(addTarget(session, query), { signal, reveal }) })
      : skipToken,
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 60_000,
  });
}
