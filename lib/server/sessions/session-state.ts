import { type Caller, requireMember } from "../caller";
import { type AnalysisFailure, describeAnalysisFailure } from "./analysis-failure";
import { findSession } from "./find-session";
import type { SessionRevision } from "./get-session";

export interface SessionState extends SessionRevision {
  analysisFailure?: AnalysisFailure;
}

/** What a session's page polls. It runs no analysis, so it answers even for a session whose analysis fails. */
export async function getSessionState(caller: Caller, sessionId: string): Promise<SessionState> {
  requireMember(caller);
  const session = await findSession(sessionId);
  return { id: session.id, revision: session.revision, analysisFailure: describeAnalysisFailure(session) };
}
