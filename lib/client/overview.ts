import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ImportList, ListedImport } from "@/lib/server/list/list-imports";
import type { Side, SideBySide } from "@/lib/server/overview/compare";
import type { FilterChoices } from "@/lib/server/overview/filter-choices";
import type { Overview } from "@/lib/server/overview/get-overview";
import { apiGet } from "./api";
import { PENDING_POLL_MS } from "./list";
import { appendListParams, buildChoicesPath, buildOverviewPath, type ScopeParams } from "./list-params";
import { JUST_FETCHED_MS } from "./query-client";

export type { CauseFigures, LossSums, OutputSums, RemainderFigures } from "@/lib/server/overview/figures";
export type { ListedImport, Overview, Side, SideBySide };
export type SideBySideCause = SideBySide["causes"][number];
export type CompareKind = "sessions" | "imports";

export function useOverview(scope: ScopeParams): UseQueryResult<Overview> {
  const path = buildOverviewPath(scope);
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<Overview>(path, signal),
    staleTime: JUST_FETCHED_MS,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.pending ? PENDING_POLL_MS : false),
  });
}

export function useFilterChoices(scope: ScopeParams): FilterChoices {
  const path = buildChoicesPath(scope);
  const { data } = useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<FilterChoices>(path, signal),
    staleTime: JUST_FETCHED_MS,
  });
  return data ?? { models: [], tags: [], causes: [], reasons: [] };
}

export function useImportList(q: string): UseQueryResult<ImportList> {
  const path = appendListParams("/api/compare/imports", { q });
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<ImportList>(path, signal),
    placeholderData: keepPreviousData,
  });
}

export function useSideBySide(kind: CompareKind, before: string, after: string): UseQueryResult<SideBySide> {
  const path = `/api/compare?${new URLSearchParams({ kind, before, after })}`;
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => apiGet<SideBySide>(path, signal),
    refetchInterval: ({ state }) => (state.data?.before.pending || state.data?.after.pending ? PENDING_POLL_MS : false),
  });
}
