import {
  hashKey,
  type UseMutationOptions,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { useRef, useState } from "react";
import { apiGet } from "./api";

export type FormValues = Record<string, string>;
export type Mutation<Result, Input> = UseMutationResult<Result, Error, Input>;

/** Loads a short list or a setting, such as the team's members, cached by its path. `useResourceMutation` refreshes it. */
export function useResource<Answer>(path: string): UseQueryResult<Answer> {
  return useQuery({ queryKey: ["resource", path], queryFn: ({ signal }) => apiGet<Answer>(path, signal) });
}

/**
 * Like `useMutation`, but ignores a call while one with the same input is running. `isPending` updates a render too late to stop
 * a double submit.
 */
export function useSingleMutation<Result, Input = void>(
  options: UseMutationOptions<Result, Error, Input>,
): Mutation<Result, Input> {
  const mutation = useMutation(options);
  const underWay = useRef(new Set<string>());
  const mutate: typeof mutation.mutate = (...args) => {
    const key = hashKey([args[0]]);
    if (underWay.current.has(key)) return;
    underWay.current.add(key);
    const release = (): boolean => underWay.current.delete(key);
    mutation.mutateAsync(...args).then(release, release);
  };
  return { ...mutation, mutate };
}

/** A mutation after which every `useResource` query on the page is refetched. */
export function useResourceMutation<Result, Input>(change: (input: Input) => Promise<Result>): Mutation<Result, Input> {
  const client = useQueryClient();
  return useSingleMutation({ mutationFn: change, onSettled: () => client.invalidateQueries({ queryKey: ["resource"] }) });
}

/**
 * Returns a newly created item, such as a token, until it disappears from `list` (for example because it was revoked). The item
 * is also returned before the list contains it, as a secret that is shown only once must not be lost to a slow refetch.
 */
export function useWhileListed<Item extends { id: string }>(
  created: Item | undefined,
  list: { id: string }[] = [],
): Item | undefined {
  const [listedId, setListedId] = useState<string>();
  const isListed = list.some(({ id }) => id === created?.id);
  if (isListed && listedId !== created?.id) setListedId(created?.id);
  const wasRemoved = !isListed && listedId === created?.id;
  return wasRemoved ? undefined : created;
}
