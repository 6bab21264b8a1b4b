import {
  type inferParserType,
  parseAsIndex,
  parseAsInteger,
  parseAsString,
  parseAsStringLiteral,
  type UseQueryStatesReturn,
  useQueryStates,
} from "nuqs";

export const TABS = ["timeline", "cost", "conversation", "checks"] as const;
export const PANES = ["selected", "request", "compare", "json"] as const;

const PARSERS = {
  tab: parseAsStringLiteral(TABS).withDefault("timeline"),
  pane: parseAsStringLiteral(PANES).withDefault("selected"),
  requestIndex: parseAsIndex,
  cause: parseAsString,
  blockNumber: parseAsInteger,
  againstIndex: parseAsIndex,
  fold: parseAsStringLiteral(["on", "off"]),
  target: parseAsString,
};

/** People keep and share these links: add keys, never rename one. Numbers count from 1, and no value is text from a log. */
const URL_KEYS = { requestIndex: "request", blockNumber: "block", againstIndex: "against" };

/** Where the reader is in a session. */
export type SessionPlace = inferParserType<typeof PARSERS>;

export function useSessionPlace(): UseQueryStatesReturn<typeof PARSERS> {
  return useQueryStates(PARSERS, { urlKeys: URL_KEYS });
}
