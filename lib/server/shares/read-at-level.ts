import type { ShareLevel } from "@/lib/base/vocabulary";
import { type Ask, limitToLevel } from "@/lib/report/share/at-level";
import { ActionError } from "../errors";
import { getServerModels } from "../runtime";
import type { Snapshot } from "../sessions/load-log";
import { querySession } from "../sessions/query-session";

interface Excerpt extends Snapshot {
  sessionId: string;
  level: ShareLevel;
  customTitle: string | null;
}

/**
 * Returns a function that answers queries about a snapshot of a session, showing only what `level` allows. It does no access
 * control. The custom title is added before the level is applied, since a title can quote the log too.
 */
export function readAtLevel({ sessionId, scope, gaps, level, customTitle }: Excerpt): Ask {
  const ask: Ask = (query) => querySession(sessionId, query, { snapshot: { scope, gaps }, customTitle });
  const notShared = new ActionError(
    403,
    "not_shared",
    "This link does not include that. Ask its sender for one that shows more.",
  );
  return limitToLevel(ask, level, getServerModels(), notShared);
}
