import { sql } from "drizzle-orm";
import { anyOf, insertAny, together, updateRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withSharedStore } from "@/db/locks";
import { sessionCauses, sessionEfforts, sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { resultStamp } from "@/lib/engine";
import type { SessionSummary } from "@/lib/protocol/session-view";
import { serverModels } from "../models";
import { addToRollups, subtractFromRollups } from "../overview/rollups";
import { lockSessions, type SessionRow } from "./find-session";

/** A session's summary at one revision. */
export interface Derived extends Pick<SessionRow, "id" | "revision" | "updatedAt"> {
  summary: SessionSummary;
}

const LAST_TIME = Date.UTC(9999, 0);

/** A log can claim any time. */
function dateOf(time: number | null): Date | null {
  return time !== null && time >= 0 && time < LAST_TIME ? new Date(time) : null;
}

function columnsOf({ id, updatedAt, summary }: Derived): Partial<SessionRow> {
  const { cost, agreement, byEffort, causes, startedAt, endedAt, ...plain } = summary;
  const times = { startedAt: dateOf(startedAt), endedAt: dateOf(endedAt), activeAt: dateOf(endedAt) ?? updatedAt };
  return { id, ...plain, ...cost, ...agreement, ...times, wasteUsd: (cost.extraOutputUsd ?? 0) + (cost.rewriteUsd ?? 0) };
}

/** Takes away a status that may no longer be true. Call it with the sessions locked. */
export async function markPending(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  await subtractFromRollups(tx, sessionIds);
  await tx.update(sessions).set({ status: null, derivedVersion: null }).where(anyOf(sessions.id, sessionIds));
}

/** Ends the claims on these sessions. It passes over one that has grown since, or that another server was quicker to analyse. */
export function saveSummaries(all: Derived[]): Promise<void> {
  return withSharedStore([], async (tx) => {
    const stored = await lockSessions(tx, pluck(all, "id"));
    const current = all.filter(({ id, revision }) => stored.get(id)?.status === null && stored.get(id)?.revision === revision);
    const ids = pluck(current, "id");
    const isCurrent = anyOf(sessions.id, ids);
    await tx.execute(
      together([
        sql`delete from ${sessionCauses} where ${anyOf(sessionCauses.sessionId, ids)}`,
        sql`delete from ${sessionEfforts} where ${anyOf(sessionEfforts.sessionId, ids)}`,
        sql`update ${sessions} set claimed_until = null, failed_attempts = 0, failure_reason = null,
          derived_version = case when ${isCurrent} then ${resultStamp(serverModels())} else derived_version end
          where ${anyOf(sessions.id, [...stored.keys()])}`,
      ]),
    );

    const rows = current.map(columnsOf);
    const causes = current.flatMap(({ id, summary }) => summary.causes.map((cause) => ({ ...cause, sessionId: id })));
    const efforts = current.flatMap(({ id, summary }) => summary.byEffort.map((row) => ({ ...row, sessionId: id })));
    if (rows.length > 0)
      await tx.execute(
        together([updateRows(sessions, rows), ...insertAny(sessionCauses, causes), ...insertAny(sessionEfforts, efforts)]),
      );
    await addToRollups(tx, ids);
  });
}
