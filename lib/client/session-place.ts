import {
  createLoader,
  type inferParserType,
  parseAsIndex,
  parseAsInteger,
  parseAsString,
  parseAsStringLiteral,
} from "nuqs/server";

export const TABS = ["timeline", "cost", "conversation", "checks"] as const;
export const PANES = ["selected", "request", "compare", "json"] as const;

export const PLACE_PARSERS = {
  tab: parseAsStringLiteral(TABS).withDefault("timeline"),
  pane: parseAsStringLiteral(PANES).withDefault("selected"),
  requestIndex: parseAsIndex,
  requestAnchor: parseAsInteger,
  cause: parseAsString,
  kind: parseAsString,
  blockNumber: parseAsInteger,
  blockAnchor: parseAsString,
  againstIndex: parseAsIndex,
  againstAnchor: parseAsInteger,
  fold: parseAsStringLiteral(["on", "off"]),
  target: parseAsString,
};

/** People keep and share these links: add keys, never rename one. Numbers count from 1, and no value is text from a log. */
export const PLACE_KEYS = {
  urlKeys: {
    requestIndex: "request",
    requestAnchor: "at",
    blockNumber: "block",
    blockAnchor: "blockAt",
    againstIndex: "against",
    againstAnchor: "againstAt",
  },
};

/** Where the reader is in a session. */
export type SessionPlace = inferParserType<typeof PLACE_PARSERS>;

export const readPlace = createLoader(PLACE_PARSERS, PLACE_KEYS);
