import type { ShareLevel } from "@/lib/model/vocabulary";
import { type Ask, atLevel } from "@/lib/report/share/at-level";
import { ActionError } from "../errors";
import { serverModels } from "../models";
import type { Snapshot } from "../sessions/load-log";
import { querySession } from "../sessions/query-session";

interface Excerpt extends Snapshot {
  sessionId: string;
  level: ShareLevel;
  customTitle: string | null;
}

/** Checks no caller. A person's own title goes in before the level is applied, as it can quote the log too. */
export function readAtLevel({ sessionId, scope, gaps, level, customTitle }: Excerpt): Ask {
  const ask: Ask = (query) => querySession(sessionId, query, { snapshot: { scope, gaps }, customTitle });
  return atLevel(ask, level, serverModels(), new ActionError(403, "not_shared", "This link does not show that."));
}
