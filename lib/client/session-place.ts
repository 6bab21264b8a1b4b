import { createLoader, type inferParserType, parseAsInteger, parseAsString, parseAsStringLiteral } from "nuqs/server";

export const TABS = ["timeline", "cost", "conversation", "checks"] as const;
export const PANES = ["selected", "request", "compare", "json"] as const;

/** The URL parameters of the session screen. `lib/view/timeline/address.ts` explains those that name the selection. */
export const PLACE_PARSERS = {
  tab: parseAsStringLiteral(TABS).withDefault("timeline"),
  pane: parseAsStringLiteral(PANES).withDefault("selected"),
  requestAnchor: parseAsInteger,
  cause: parseAsString,
  kind: parseAsString,
  blockAnchor: parseAsString,
  /** The request that the Compare pane compares the selected request with. */
  againstAnchor: parseAsInteger,
  fold: parseAsStringLiteral(["on", "off"]),
  target: parseAsString,
};

/** The parameters' names in the URL. People keep and share these links, so never rename a key or put log text in a value. */
export const PLACE_KEYS = {
  urlKeys: { requestAnchor: "at", blockAnchor: "blockAt", againstAnchor: "againstAt" },
};

/** What the user is looking at in a session: the tab, the pane, the selection and the target model. */
export type SessionPlace = inferParserType<typeof PLACE_PARSERS>;

export const readPlace = createLoader(PLACE_PARSERS, PLACE_KEYS);
