import { sql } from "drizzle-orm";
import { type Computed, combineWrites, insertRowsIfAny, isAnyOf, updateRows } from "@/db/bulk";
import { toStorableDate } from "@/db/columns";
import type { Tx } from "@/db/connection";
import { withSharedStoreLock } from "@/db/locks";
import { sessionCauses, sessionEfforts, sessionRemainders, sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import type { Policy, PolicyRow } from "@/lib/cost/cache-figures";
import { sumWaste } from "@/lib/cost/figures";
import type { SessionSummary } from "@/lib/protocol/session-view";
import { updateStarts } from "../neighbours/starts";
import { addToRollups, subtractFromRollups } from "../overview/rollups";
import { lockSessions, type SessionRow } from "./find-session";

/**
 * Saves and withdraws the summaries of sessions. The overview's daily sums (the rollups) change in the same transaction, so they
 * always add up exactly the sessions that have a status.
 */

/** A session's summary, and the revision of the session and the neighbours that it was computed from. */
export interface SummarisedSession extends Pick<SessionRow, "id" | "revision" | "updatedAt" | "neighbours"> {
  summary: SessionSummary;
}

function toCacheColumns({ policies, reads }: SessionSummary["cache"]): Partial<SessionRow> {
  const findPolicy = (wanted: Policy): PolicyRow | undefined => policies.find(({ policy }) => policy === wanted);
  return {
    inputUsd: findPolicy("as_logged")?.inputUsd ?? null,
    fiveMinuteUsd: findPolicy("5m")?.inputUsd ?? null,
    oneHourUsd: findPolicy("1h")?.inputUsd ?? null,
    keepAliveUsd: findPolicy("keep_alive")?.inputUsd ?? null,
    pings: findPolicy("keep_alive")?.pings ?? 0,
    readsJudged: reads.judged,
    readsAgreed: reads.agreed,
    readsWarm: reads.warm,
    readsSummed: reads.summed,
  };
}

function toSessionColumns({ id, updatedAt, neighbours, summary }: SummarisedSession): Partial<SessionRow> {
  const { cost, agreement, byEffort, causes, remainder, cache, startedAt, endedAt, ...sameNamedColumns } = summary;
  const times = {
    startedAt: toStorableDate(startedAt),
    endedAt: toStorableDate(endedAt),
    activeAt: toStorableDate(endedAt) ?? updatedAt,
  };
  const wasteUsd = sumWaste(cost);
  return { id, neighbours, ...sameNamedColumns, ...cost, ...agreement, ...toCacheColumns(cache), ...times, wasteUsd };
}

/** Clears the status of sessions, which then wait to be analysed again. The caller has locked the sessions or the store. */
export async function markPending(tx: Tx, sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  await subtractFromRollups(tx, sessionIds);
  await tx.update(sessions).set({ status: null, derivedVersion: null }).where(isAnyOf(sessions.id, sessionIds));
}

/** Other neighbours can mean other findings, so an open page must load the session again. */
const NEXT_REVISION: Computed = [
  sessions.revision,
  sql`${sessions.revision} + (${sessions.neighbours} <> changed.neighbours)::int`,
];

/**
 * Saves summaries under the engine's `stamp`, and releases the claims on their sessions. A summary is dropped if its session has
 * changed since it was analysed, or if a server with another engine has saved one first. A stale summary is replaced.
 */
export function saveSummaries(summarised: SummarisedSession[], stamp: string): Promise<void> {
  return withSharedStoreLock([], async (tx) => {
    const locked = await lockSessions(tx, pluck(summarised, "id"));
    const current = summarised.filter(({ id, revision }) => {
      const session = locked.get(id);
      return session?.revision === revision && (session.status === null || session.derivedVersion === stamp);
    });
    const currentIds = pluck(current, "id");
    const replacedIds = currentIds.filter((id) => locked.get(id)?.status);
    await subtractFromRollups(tx, replacedIds);
    await tx.execute(
      combineWrites([
        sql`delete from ${sessionCauses} where ${isAnyOf(sessionCauses.sessionId, currentIds)}`,
        sql`delete from ${sessionRemainders} where ${isAnyOf(sessionRemainders.sessionId, currentIds)}`,
        sql`delete from ${sessionEfforts} where ${isAnyOf(sessionEfforts.sessionId, currentIds)}`,
        sql`update ${sessions} set claimed_until = null, failed_attempts = 0, failure_reason = null,
          derived_version = case when ${isAnyOf(sessions.id, currentIds)} then ${stamp} else derived_version end
          where ${isAnyOf(sessions.id, [...locked.keys()])}`,
      ]),
    );

    const rows = current.map(toSessionColumns);
    const causes = current.flatMap(({ id, summary }) => summary.causes.map((cause) => ({ ...cause, sessionId: id })));
    const remainders = current.flatMap(({ id, summary }) => summary.remainder.map((row) => ({ ...row, sessionId: id })));
    const efforts = current.flatMap(({ id, summary }) => summary.byEffort.map((row) => ({ ...row, sessionId: id })));
    if (rows.length > 0) {
      await tx.execute(
        combineWrites([
          updateRows(sessions, rows, NEXT_REVISION),
          ...insertRowsIfAny(sessionCauses, causes),
          ...insertRowsIfAny(sessionRemainders, remainders),
          ...insertRowsIfAny(sessionEfforts, efforts),
        ]),
      );
    }
    await addToRollups(tx, currentIds);
    await updateStarts(tx, currentIds);
  });
}
