import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { TraceIntake } from "@/lib/server/traces/intake";
import { apiGet } from "./api";

const IDLE_POLL_MS = 10_000;

/** Polls what the server has received on `/v1/traces`. */
export function useTraceIntake(): UseQueryResult<TraceIntake> {
  return useQuery({
    queryKey: ["/api/traces"],
    queryFn: ({ signal }) => apiGet<TraceIntake>("/api/traces", signal),
    refetchInterval: IDLE_POLL_MS,
  });
}
