import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Me } from "@/lib/server/team/me";
import { apiGet } from "./api";

export function useMe(): UseQueryResult<Me> {
  return useQuery({ queryKey: ["me"], queryFn: ({ signal }) => apiGet<Me>("/api/me", signal), staleTime: 60_000 });
}
