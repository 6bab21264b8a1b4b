import {
  createLoader,
  createSerializer,
  type inferParserType,
  parseAsInteger,
  parseAsString,
  parseAsStringLiteral,
} from "nuqs/server";
import { EFFORTS, STATUSES } from "@/lib/model/vocabulary";

/** The pages' URLs use the API's own parameters, so every view of the list or the overview is a link. */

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

export const withParams = createSerializer(LIST_PARAMS);

/** The API's address for a view of the list. The screens fold side calls away by default, and the API only when asked. */
export function listPath(params: Partial<ListParams>, route = "/api/sessions"): string {
  const path = withParams(route, params);
  return (params.sideCalls ?? "fold") === "fold" ? `${path}${path === route ? "?" : "&"}sideCalls=fold` : path;
}

export const overviewPath = (scope: ScopeParams): string => withParams("/api/overview", scope);
export const choicesPath = ({ samples }: ScopeParams): string => withParams("/api/overview/filters", { samples });

export const readListParams = createLoader(LIST_PARAMS);
export const readScopeParams = createLoader(SCOPE_PARAMS);

/** The list shows samples unless it is told not to, and a figure's link must lead to what the figure counts. */
export function countedScope(scope: ScopeParams, samples: { stored: number; shown: boolean } | undefined): ScopeParams {
  return samples?.stored && !samples.shown ? { ...scope, samples: "hide" } : scope;
}

/** The session list, narrowed to what a figure counts. */
export function listHref(params: Partial<ListParams>): string {
  return withParams("/", params);
}
