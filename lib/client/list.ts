import {
  keepPreviousData,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { ListedSession, SessionPage } from "@/lib/server/list/list-sessions";
import { apiGet, apiSend } from "./api";
import { type ListParams, withParams } from "./list-params";

export type { ListedSession, SessionPage };

/** Logs can arrive from a recorder or a colleague while the page is open. */
const IDLE_POLL_MS = 10_000;
export const PENDING_POLL_MS = 1000;

export function useSessionList(params: Partial<ListParams>): UseQueryResult<SessionPage> {
  const path = withParams("/api/sessions", params);
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<SessionPage>(path, signal),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.sessions.some(({ status }) => status === null) ? PENDING_POLL_MS : IDLE_POLL_MS),
  });
}

/** Nearly every figure on any screen depends on the stored sessions, so a change to them refreshes all. */
function useChange<Input>(change: (input: Input) => Promise<void>): UseMutationResult<void, Error, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: change, onSuccess: () => void client.invalidateQueries() });
}

export function useEditSession(id: string): UseMutationResult<void, Error, { title?: string | null; tags?: string[] }> {
  return useChange((changes) => apiSend("PATCH", `/api/sessions/${id}`, changes));
}

export function useDeleteSession(id: string): UseMutationResult<void, Error, void> {
  return useChange(() => apiSend("DELETE", `/api/sessions/${id}`));
}

export function useLoadSamples(): UseMutationResult<void, Error, void> {
  const client = useQueryClient();
  // It stays pending until the list that replaces its button has arrived.
  return useMutation({ mutationFn: () => apiSend("POST", "/api/samples"), onSettled: () => client.invalidateQueries() });
}
