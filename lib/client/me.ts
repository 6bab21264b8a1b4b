import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Me } from "@/lib/server/team/me";
import { apiGet } from "./api";

export function useMe(): UseQueryResult<Me> {
  return useQuery({ queryKey: ["me"], queryFn: ({ signal }) => apiGet<Me>("/api/me", signal), staleTime: 60_000 });
}

/** Where to go after sign-in. It comes from the address bar, so anything but a place on this server leads home. */
export function pathOnThisServer(next: string | null): string {
  const base = "http://prefixscope.invalid";
  const url = next !== null && URL.canParse(next, base) ? new URL(next, base) : null;
  return url?.origin === base && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}
