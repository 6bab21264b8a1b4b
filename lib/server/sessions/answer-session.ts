import { isDeepStrictEqual } from "node:util";
import { inSnapshot } from "@/db/locks";
import { type Examination, judgedRecords, NO_MASK, withMask } from "@/lib/engine";
import { cannotProve } from "@/lib/import/cannot-prove";
import type { LoggedRequest } from "@/lib/log/log";
import type { SessionAnswers, SessionQuery } from "@/lib/protocol/session-detail";
import { answerQuery } from "@/lib/report/answer-query";
import { buildView } from "@/lib/report/build-view";
import { lookUpSession } from "./find-session";
import { arrivalsOf, type Snapshot } from "./load-log";
import { type LoadedSession, loadSessions } from "./session-cache";

/** Answers one query of the session screen, in a worker thread. */

export interface QueryOptions {
  /** The answer is about the session as it was then. */
  snapshot?: Snapshot;
  /** A person's own title, in place of the log's. */
  customTitle?: string | null;
  /** Leaves secrets unmasked. For a member only. */
  reveal?: boolean;
}

interface Question extends QueryOptions {
  sessionId: string;
  query: SessionQuery;
}

/** A link shows no later request. But what a later request redacted is a secret, so the link gets the mask of today's session. */
function examineAsAsked(
  session: LoadedSession,
  current: Snapshot,
  { query: { target }, snapshot, reveal }: Question,
): Examination {
  const today = session.examine(current, { target });
  if (!snapshot || isDeepStrictEqual(snapshot, current)) return reveal ? withMask(today, NO_MASK) : today;
  return withMask(session.examine(snapshot, { target, fixed: true }), today.mask());
}

/** Null where the session is gone; a null answer where an index lies outside it. */
export async function answerSession(question: Question): Promise<{ answer: SessionAnswers[SessionQuery["kind"]] | null } | null> {
  const { sessionId, query, snapshot, customTitle } = question;
  const found = await inSnapshot(async (tx) => {
    const row = await lookUpSession(sessionId, tx);
    if (!row) return null;
    const currentArrivals = await arrivalsOf(tx, row.id);
    const current = { scope: [...currentArrivals.keys()], gaps: row.gaps };
    const arrivals = snapshot && query.kind === "view" ? await arrivalsOf(tx, row.id, snapshot.scope) : currentArrivals;
    const rowIds = [...new Set([...current.scope, ...(snapshot?.scope ?? [])])];
    return { current, arrivals, session: (await loadSessions(tx, new Map([[row.id, rowIds]]))).get(row.id) };
  });
  if (!found?.session) return null;
  const { session, current, arrivals } = found;
  const examination = examineAsAsked(session, current, question);
  if (query.kind !== "view") return { answer: answerQuery(examination, query) };
  const anchors = new Map<LoggedRequest, number>();
  for (const [requestId, arrival] of arrivals)
    for (const request of session.requestsIn([requestId])) anchors.set(request, arrival);
  const view = buildView(examination, cannotProve(judgedRecords(examination)), anchors);
  return { answer: customTitle ? { ...view, title: examination.mask().text(customTitle) } : view };
}
