import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { TraceIntake } from "@/lib/server/traces/intake";
import { apiGet } from "./api";

const POLL_MS = 10_000;

export function useTraceIntake(): UseQueryResult<TraceIntake> {
  return useQuery({
    queryKey: ["/api/traces"],
    queryFn: ({ signal }) => apiGet<TraceIntake>("/api/traces", signal),
    refetchInterval: POLL_MS,
  });
}
