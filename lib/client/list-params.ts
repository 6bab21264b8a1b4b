import {
  createLoader,
  createSerializer,
  type inferParserType,
  parseAsInteger,
  parseAsString,
  parseAsStringLiteral,
} from "nuqs/server";
import { STATUSES } from "@/lib/base/vocabulary";
import { EFFORTS } from "@/lib/model/api-terms";

/** The URL parameters of the session list and the overview. They are the API's own, so every filtered view has a link. */

/** The filters that the list and the overview share. */
export const SCOPE_PARAMS = {
  from: parseAsString,
  to: parseAsString,
  model: parseAsString,
  effort: parseAsStringLiteral(EFFORTS),
  tag: parseAsString,
  samples: parseAsStringLiteral(["hide", "only"]),
};

export const FILTER_PARAMS = {
  ...SCOPE_PARAMS,
  q: parseAsString,
  status: parseAsStringLiteral(STATUSES),
  cause: parseAsString,
  reason: parseAsString,
  agreement: parseAsStringLiteral(["agreed", "disagreed"]),
  import: parseAsString,
};

export const LIST_PARAMS = {
  ...FILTER_PARAMS,
  sideCalls: parseAsStringLiteral(["fold", "show", "only"]).withDefault("fold"),
  sort: parseAsStringLiteral(["time", "cost", "blocks", "turns"]).withDefault("time"),
  order: parseAsStringLiteral(["asc", "desc"]).withDefault("desc"),
  page: parseAsInteger.withDefault(1),
};

export type ScopeParams = inferParserType<typeof SCOPE_PARAMS>;
export type ListParams = inferParserType<typeof LIST_PARAMS>;

export const appendListParams = createSerializer(LIST_PARAMS);

/**
 * Builds the API path for a view of the list. The screen hides side calls by default and the API does not, so that default is
 * sent explicitly.
 */
export function buildListPath(params: Partial<ListParams>, route = "/api/sessions"): string {
  const path = appendListParams(route, params);
  if ((params.sideCalls ?? "fold") !== "fold") return path;
  return `${path}${path === route ? "?" : "&"}sideCalls=fold`;
}

export const buildOverviewPath = (scope: ScopeParams): string => appendListParams("/api/overview", scope);
export const buildChoicesPath = ({ samples }: ScopeParams): string => appendListParams("/api/overview/filters", { samples });

export const readListParams = createLoader(LIST_PARAMS);
export const readScopeParams = createLoader(SCOPE_PARAMS);

/**
 * Returns the filters that match what the overview counted. The overview leaves out samples once real sessions exist, but the
 * list shows them by default, so a link from a figure to the list must hide them.
 */
export function getCountedScope(scope: ScopeParams, samples: { stored: number; shown: boolean } | undefined): ScopeParams {
  return samples?.stored && !samples.shown ? { ...scope, samples: "hide" } : scope;
}

/** Builds a link to the session list with these filters. */
export function buildListHref(params: Partial<ListParams>): string {
  return appendListParams("/", params);
}
