import { and, eq, not, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { inSnapshot } from "@/db/locks";
import { sessionRequests } from "@/db/schema/requests";
import { ContentStore } from "@/lib/log/content-store";
import { type GapFacts, toLogGap } from "@/lib/log/gaps";
import type { Log, RequestsWithContent } from "@/lib/log/log";
import { loadRequests } from "../storage/load-requests";
import { findSession } from "./find-session";

/** The ids of request rows, in order of arrival. */
export type Scope = number[];

/** A session as it was at one moment. Rows never change, so no later upload or merge widens it. */
export interface Snapshot {
  scope: Scope;
  gaps: GapFacts[];
}

/** The requests that these sessions have now, in order of arrival. */
export function currentRequests(tx: Tx, sessionIds: string[]): Promise<(typeof sessionRequests.$inferSelect)[]> {
  return tx
    .select()
    .from(sessionRequests)
    .where(and(anyOf(sessionRequests.sessionId, sessionIds), not(sessionRequests.superseded)))
    .orderBy(sessionRequests.arrival);
}

/**
 * The rows of a session as it is, or of a fixed scope, with their arrivals. A request keeps its arrival when its reply comes
 * later and when sessions merge. One row of JSON is many times faster to read than a row for each.
 */
export async function arrivalsOf(tx: Tx, sessionId: string, fixed?: Scope): Promise<Map<number, number>> {
  const { requestId, arrival, superseded } = sessionRequests;
  const which = fixed ? anyOf(requestId, fixed) : and(eq(sessionRequests.sessionId, sessionId), not(superseded));
  const [row] = await tx.execute<{ pairs: string | null }>(sql`
    select json_agg(array[${requestId}, ${arrival}] order by ${arrival})::text as pairs from ${sessionRequests} where ${which}`);
  return new Map(JSON.parse(row?.pairs ?? "[]"));
}

async function currentScope(tx: Tx, sessionId: string): Promise<Scope> {
  return [...(await arrivalsOf(tx, sessionId)).keys()];
}

export async function loadScope(tx: Tx, scope: Scope): Promise<RequestsWithContent> {
  const content = new ContentStore();
  const loaded = await loadRequests(tx, scope, content);
  return { content, requests: scope.flatMap((id) => loaded.get(id) ?? []) };
}

export function takeSnapshot(sessionId: string): Promise<Snapshot> {
  return inSnapshot(async (tx) => {
    const { id, gaps } = await findSession(sessionId, tx);
    return { scope: await currentScope(tx, id), gaps };
  });
}

/** Checks no caller. */
export function loadLog(sessionId: string): Promise<Log> {
  return inSnapshot(async (tx) => {
    const { id, gaps } = await findSession(sessionId, tx);
    return { ...(await loadScope(tx, await currentScope(tx, id))), gaps: gaps.map((gap) => toLogGap(gap)) };
  });
}
