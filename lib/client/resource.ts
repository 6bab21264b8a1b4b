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

/** A short list or a setting, cached by its path. */
export function useResource<Answer>(path: string): UseQueryResult<Answer> {
  return useQuery({ queryKey: ["resource", path], queryFn: ({ signal }) => apiGet<Answer>(path, signal) });
}

/** A mutation that is not sent again while the same one is under way. `isPending` comes a render too late for that. */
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

/** A change after which every such list on the page is read again. */
export function useChange<Result, Input>(change: (input: Input) => Promise<Result>): Mutation<Result, Input> {
  const client = useQueryClient();
  return useSingleMutation({ mutationFn: change, onSettled: () => client.invalidateQueries({ queryKey: ["resource"] }) });
}

/**
 * What was just made, until it leaves its list, whoever ends it and however. It shows before the list has it, since a token
 * must not be lost to a list that is late.
 */
export function useWhileListed<Made extends { id: string }>(
  made: Made | undefined,
  list: { id: string }[] = [],
): Made | undefined {
  const [listedId, setListedId] = useState<string>();
  const isListed = list.some(({ id }) => id === made?.id);
  if (isListed && listedId !== made?.id) setListedId(made?.id);
  return isListed || listedId !== made?.id ? made : undefined;
}
