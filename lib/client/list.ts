import {
  keepPreviousData,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { TagChanges } from "@/lib/log/tags";
import type { SessionIds } from "@/lib/server/list/list-ids";
import type { ListedSession, SessionPage } from "@/lib/server/list/list-sessions";
import type { Deletion } from "@/lib/server/sessions/delete-sessions";
import type { TaggingResult } from "@/lib/server/sessions/tag-sessions";
import type { TraceIntake } from "@/lib/server/traces/intake";
import { apiGet, apiSend } from "./api";
import { buildListPath, type ListParams } from "./list-params";
import { JUST_FETCHED_MS } from "./query-client";

export type { Deletion, ListedSession, SessionPage, TaggingResult };

/** Logs can arrive from a recorder or a colleague while the page is open. */
const IDLE_POLL_MS = 10_000;
export const PENDING_POLL_MS = 1000;

const isBeingAnalysed = ({ status, analysisFailure }: ListedSession): boolean => status === null && !analysisFailure;

export function useSessionList(params: Partial<ListParams>): UseQueryResult<SessionPage> {
  const path = buildListPath(params);
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<SessionPage>(path, signal),
    staleTime: JUST_FETCHED_MS,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.sessions.some(isBeingAnalysed) ? PENDING_POLL_MS : IDLE_POLL_MS),
  });
}

export function useSessionIds(): UseMutationResult<SessionIds, Error, ListParams> {
  return useMutation({ mutationFn: (params) => apiGet<SessionIds>(buildListPath(params, "/api/sessions/ids")) });
}

/**
 * A mutation of stored sessions. Nearly every query depends on them, so all are refetched, even after a failure, which can be
 * partial.
 */
function useSessionsMutation<Result, Input>(change: (input: Input) => Promise<Result>): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: change, onSettled: () => void client.invalidateQueries() });
}

export function useEditSession(id: string): UseMutationResult<void, Error, TagChanges & { title?: string | null }> {
  return useSessionsMutation((changes) => apiSend("PATCH", `/api/sessions/${id}`, changes));
}

export function useDeleteSession(id: string): UseMutationResult<void, Error, void> {
  return useSessionsMutation(() => apiSend("DELETE", `/api/sessions/${id}`));
}

export function useTagSessions(): UseMutationResult<TaggingResult, Error, TagChanges & { ids: string[] }> {
  return useSessionsMutation((changes) => apiSend("POST", "/api/sessions/tag", changes));
}

/** Sends the list's filters with the ids, so that the server keeps any session that has left the list since it was ticked. */
export function useDeleteSessions(params: ListParams): UseMutationResult<Deletion, Error, string[]> {
  const list = Object.fromEntries(new URLSearchParams(buildListPath(params, "")));
  return useSessionsMutation((ids) => apiSend("POST", "/api/sessions/delete", { ids, list }));
}

export function useLoadSamples(): UseMutationResult<void, Error, void> {
  const client = useQueryClient();
  // Returning the refetch's promise keeps the button's spinner going until the new list has arrived.
  return useMutation({ mutationFn: () => apiSend("POST", "/api/samples"), onSettled: () => client.invalidateQueries() });
}

export function useRemoveSamples(): UseMutationResult<Deletion, Error, void> {
  return useSessionsMutation(() => apiSend("DELETE", "/api/samples"));
}

/** Polls what the server has received on `/v1/traces`. */
export function useTraceIntake(): UseQueryResult<TraceIntake> {
  return useQuery({
    queryKey: ["/api/traces"],
    queryFn: ({ signal }) => apiGet<TraceIntake>("/api/traces", signal),
    refetchInterval: IDLE_POLL_MS,
  });
}

export function useDismissTraceNotices(): UseMutationResult<void, Error, string[]> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (ids) => apiSend("POST", "/api/traces/dismiss", { ids }),
    onSuccess: () => client.invalidateQueries({ queryKey: ["/api/traces"] }),
  });
}
