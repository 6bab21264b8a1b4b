import type { SessionAnswers, SessionQuery } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import { type Caller, canDeleteSession, requireMember } from "../caller";
import { findSession } from "./find-session";
import { parseSessionQuery, querySession } from "./query-session";

export interface SessionRevision {
  /** Differs from the id that was asked for if that session has been merged into this one. */
  id: string;
  /** Goes up whenever the session gains a request or a reply, or is compared with other neighbours. */
  revision: number;
}

export interface StoredSession extends SessionView, SessionRevision {
  tags: string[];
  canDelete: boolean;
}

/**
 * The revision is read before the view. If the session grows in between, the page's next poll sees a newer revision and reloads.
 */
export async function getSession(caller: Caller, sessionId: string, target?: string): Promise<StoredSession> {
  requireMember(caller);
  const { id, revision, tags, customTitle, uploaderId } = await findSession(sessionId);
  const view = await querySession(id, { kind: "view", target }, { withNeighbours: true });
  return { id, revision, tags, canDelete: canDeleteSession(caller, uploaderId), ...view, title: customTitle ?? view.title };
}

/**
 * Answers the query `q`. Secrets are masked unless `reveal` is set. A repaired request is never masked, as it is meant to be
 * sent.
 */
export function getSessionDetail(
  caller: Caller,
  sessionId: string,
  q: string | null,
  reveal = false,
): Promise<SessionAnswers[SessionQuery["kind"]]> {
  requireMember(caller);
  const query = parseSessionQuery(q);
  return querySession(sessionId, query, { reveal: reveal || query.kind === "repair", withNeighbours: true });
}
