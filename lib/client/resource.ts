import { type UseMutationResult, type UseQueryResult, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { apiGet } from "./api";

export type FormValues = Record<string, string>;
export type Change<Result, Input> = UseMutationResult<Result, Error, Input>;

/** A short list or a setting, cached by its path. */
export function useResource<Answer>(path: string): UseQueryResult<Answer> {
  return useQuery({ queryKey: ["resource", path], queryFn: ({ signal }) => apiGet<Answer>(path, signal) });
}

/** A change after which every such list on the page is read again. */
export function useChange<Result, Input>(change: (input: Input) => Promise<Result>): Change<Result, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: change, onSettled: () => client.invalidateQueries({ queryKey: ["resource"] }) });
}
