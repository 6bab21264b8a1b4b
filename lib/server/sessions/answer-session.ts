import { isDeepStrictEqual } from "node:util";
import type { Tx } from "@/db/connection";
import { readInSnapshot } from "@/db/locks";
import { answerQuery, type Examination, listJudgedRecords, NO_MASK, replaceMask } from "@/lib/engine";
import { listLogLimitations } from "@/lib/import/cannot-prove";
import type { LoggedRequest } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import type { SessionAnswers, SessionQuery } from "@/lib/protocol/session-detail";
import { buildView } from "@/lib/report/build-view";
import { loadStoredNeighbourhood } from "../neighbours/neighbourhoods";
import type { TaskContext } from "../workers/task-context";
import { lookUpSession } from "./find-session";
import { loadArrivals, type Snapshot } from "./load-log";
import { type LoadedSession, loadSessions, type Neighbourhood } from "./session-cache";

/** The worker task that answers one query of the session screen. */

export interface QueryOptions {
  /** Answers for the session as it was when a share link took this snapshot. */
  snapshot?: Snapshot;
  /** The title that a member gave the session, to show in place of the one taken from the log. */
  customTitle?: string | null;
  /** Leaves secrets unmasked. Only a member may ask for that. */
  reveal?: boolean;
  /** Compares the session with its neighbours, whose text the answer may then quote. Only a member may ask for that. */
  withNeighbours?: boolean;
}

interface Question extends QueryOptions {
  sessionId: string;
  query: SessionQuery;
}

interface QueriedSession {
  session: LoadedSession;
  current: Snapshot;
  neighbourhood: Neighbourhood | undefined;
  /** The arrival number of each row in the view, by row id. */
  arrivals: Map<number, number>;
}

/** Loads the session's current rows and those of the question's snapshot. Returns null if the session is gone. */
async function loadQueriedSession(tx: Tx, question: Question, models: ModelTable): Promise<QueriedSession | null> {
  const { sessionId, query, snapshot, withNeighbours } = question;
  const row = await lookUpSession(sessionId, tx);
  if (!row) return null;
  const currentArrivals = await loadArrivals(tx, row.id);
  const current = { scope: [...currentArrivals.keys()], gaps: row.gaps };
  const arrivals = snapshot && query.kind === "view" ? await loadArrivals(tx, row.id, snapshot.scope) : currentArrivals;
  const rowIds = [...new Set([...current.scope, ...(snapshot?.scope ?? [])])];
  const loaded = await loadSessions(tx, new Map([[row.id, rowIds]]), models);
  const session = loaded.get(row.id);
  const neighbourhood = withNeighbours && !snapshot ? await loadStoredNeighbourhood(tx, row, models) : undefined;
  return session ? { session, current, neighbourhood, arrivals } : null;
}

/**
 * A share link shows no request that arrived after its snapshot. But text that such a request redacted is thereby known to be a
 * secret, so the snapshot is masked with the current session's mask.
 */
function examineForQuestion(
  { session, current, neighbourhood }: QueriedSession,
  { query: { target }, snapshot, reveal }: Question,
): Examination {
  const examination = session.examine(current, { target, neighbourhood });
  if (!snapshot || isDeepStrictEqual(snapshot, current)) return reveal ? replaceMask(examination, NO_MASK) : examination;
  return replaceMask(session.examine(snapshot, { target, isFrozen: true }), examination.mask());
}

/** Returns null if the session is gone, and a null `answer` if the query has an index that is out of range. */
export async function answerSession(
  { database, models }: TaskContext,
  question: Question,
): Promise<{ answer: SessionAnswers[SessionQuery["kind"]] | null } | null> {
  const { query, customTitle } = question;
  const queried = await readInSnapshot((tx) => loadQueriedSession(tx, question, models), database);
  if (!queried) return null;
  const examination = examineForQuestion(queried, question);
  if (query.kind !== "view") return { answer: answerQuery(examination, query) };

  // An address names a request by its arrival number, which no later upload or merge changes.
  const anchors = new Map<LoggedRequest, number>();
  for (const [rowId, arrival] of queried.arrivals) {
    const request = queried.session.requests.get(rowId);
    if (request) anchors.set(request, arrival);
  }
  const view = buildView(examination, listLogLimitations(listJudgedRecords(examination)), anchors);
  return { answer: customTitle ? { ...view, title: examination.mask().text(customTitle) } : view };
}
