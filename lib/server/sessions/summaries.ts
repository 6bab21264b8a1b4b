import { and, isNull } from "drizzle-orm";
import { anyOf, insertRows, updateRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { sessionCauses, sessionEfforts, sessions } from "@/db/schema/sessions";
import { resultStamp } from "@/lib/engine";
import { pluck } from "@/lib/model/maps";
import type { SessionSummary } from "@/lib/report/session-view";
import { serverModels } from "../models";
import { addToRollups, subtractFromRollups } from "../overview/rollups";
import type { SessionRow } from "./find-session";

/** A session's summary at one revision. Null where the engine failed on it. */
export interface Derived extends Pick<SessionRow, "id" | "revision" | "updatedAt"> {
  summary: SessionSummary | null;
}

const LAST_TIME = Date.UTC(9999, 0);

/** A log can claim any time. */
function dateOf(time: number | null): Date | null {
  return time !== null && time >= 0 && time < LAST_TIME ? new Date(time) : null;
}

function columnsOf({ id, updatedAt }: Derived, summary: SessionSummary): Partial<SessionRow> {
  const { cost, agreement, byEffort, causes, startedAt, endedAt, ...plain } = summary;
  const times = { startedAt: dateOf(startedAt), endedAt: dateOf(endedAt), activeAt: dateOf(endedAt) ?? updatedAt };
  return { id, ...plain, ...cost, ...agreement, ...times, wasteUsd: (cost.extraOutputUsd ?? 0) + (cost.rewriteUsd ?? 0) };
}

/** Takes away a status that may no longer be true. Call it under the store's lock. */
export async function markPending(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  await subtractFromRollups(tx, sessionIds);
  await tx.update(sessions).set({ status: null, derivedVersion: null }).where(anyOf(sessions.id, sessionIds));
}

/** Passes over a session that has grown since, or that another server was quicker to analyse. */
export function saveSummaries(all: Derived[]): Promise<void> {
  return withStoreLock(async (tx) => {
    const pending = await tx
      .select({ id: sessions.id, revision: sessions.revision })
      .from(sessions)
      .where(and(anyOf(sessions.id, pluck(all, "id")), isNull(sessions.status)));
    const revisions = new Map(pending.map(({ id, revision }) => [id, revision]));
    const current = all.filter(({ id, revision }) => revisions.get(id) === revision);
    const ids = current.map(({ id }) => id);
    if (ids.length === 0) return;

    await tx.delete(sessionCauses).where(anyOf(sessionCauses.sessionId, ids));
    await tx.delete(sessionEfforts).where(anyOf(sessionEfforts.sessionId, ids));
    const rows = current.flatMap((derived) => (derived.summary ? columnsOf(derived, derived.summary) : []));
    const causes = current.flatMap(({ id, summary }) => summary?.causes.map((cause) => ({ ...cause, sessionId: id })) ?? []);
    const efforts = current.flatMap(({ id, summary }) => summary?.byEffort.map((row) => ({ ...row, sessionId: id })) ?? []);
    await tx
      .update(sessions)
      .set({ status: "unknown", derivedVersion: resultStamp(serverModels()) })
      .where(anyOf(sessions.id, ids));
    if (rows.length > 0) await tx.execute(updateRows(sessions, rows));
    if (causes.length > 0) await tx.execute(insertRows(sessionCauses, causes));
    if (efforts.length > 0) await tx.execute(insertRows(sessionEfforts, efforts));
    await addToRollups(tx, ids);
  });
}
