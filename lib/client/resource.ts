import { type UseMutationResult, type UseQueryResult, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { apiGet } from "./api";

/** Small settings and lists, cached by their path. */
export function useResource<Answer>(path: string): UseQueryResult<Answer> {
  return useQuery({ queryKey: ["resource", path], queryFn: ({ signal }) => apiGet<Answer>(path, signal) });
}

/** A change after which every such list on the page is read again. */
export function useChange<Result, Input = void>(
  change: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: change, onSettled: () => client.invalidateQueries({ queryKey: ["resource"] }) });
}
