import { and, eq, not, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { readInSnapshot } from "@/db/locks";
import { sessionRequests } from "@/db/schema/requests";
import { ContentStore } from "@/lib/log/content-store";
import { type GapFacts, toLogGap } from "@/lib/log/gaps";
import type { Log, RequestsWithContent } from "@/lib/log/log";
import { loadRequests } from "../storage/load-requests";
import { findSession } from "./find-session";

/** The ids of `requests` rows, in order of arrival. */
export type Scope = number[];

/**
 * A session as it was at one moment, as a share link stores it. Rows never change, so no later upload or merge adds to a
 * snapshot.
 */
export interface Snapshot {
  scope: Scope;
  gaps: GapFacts[];
}

/** The requests that these sessions have now, in order of arrival. Superseded rows are left out. */
export function listCurrentRequests(tx: Tx, sessionIds: string[]): Promise<(typeof sessionRequests.$inferSelect)[]> {
  return tx
    .select()
    .from(sessionRequests)
    .where(and(isAnyOf(sessionRequests.sessionId, sessionIds), not(sessionRequests.superseded)))
    .orderBy(sessionRequests.arrival);
}

/**
 * Maps the id of each of a session's current rows, or of each row in `fixedScope`, to its arrival number, in that order. A
 * request keeps its arrival number when its reply comes later and when sessions merge, so addresses use it to name a request.
 */
export async function loadArrivals(tx: Tx, sessionId: string, fixedScope?: Scope): Promise<Map<number, number>> {
  const { requestId, arrival, superseded } = sessionRequests;
  const condition = fixedScope ? isAnyOf(requestId, fixedScope) : and(eq(sessionRequests.sessionId, sessionId), not(superseded));
  // One row of JSON is many times faster to read than a row for each request.
  const [row] = await tx.execute<{ pairs: string | null }>(sql`
    select json_agg(array[${requestId}, ${arrival}] order by ${arrival})::text as pairs from ${sessionRequests} where ${condition}`);
  return new Map(JSON.parse(row?.pairs ?? "[]"));
}

async function loadCurrentScope(tx: Tx, sessionId: string): Promise<Scope> {
  return [...(await loadArrivals(tx, sessionId)).keys()];
}

export async function loadScope(tx: Tx, scope: Scope): Promise<RequestsWithContent> {
  const content = new ContentStore();
  const loaded = await loadRequests(tx, scope, content);
  return { content, requests: scope.flatMap((id) => loaded.get(id) ?? []) };
}

export function takeSnapshot(sessionId: string): Promise<Snapshot> {
  return readInSnapshot(async (tx) => {
    const { id, gaps } = await findSession(sessionId, tx);
    return { scope: await loadCurrentScope(tx, id), gaps };
  });
}

/**
 * Loads a session's requests and gaps. Each request gets the session's tags, since that is where a log holds them. Does not check
 * permissions: the calling action must.
 */
export function loadLog(sessionId: string): Promise<Log> {
  return readInSnapshot(async (tx) => {
    const { id, gaps, tags } = await findSession(sessionId, tx);
    const { content, requests } = await loadScope(tx, await loadCurrentScope(tx, id));
    return {
      content,
      requests: tags.length === 0 ? requests : requests.map((request) => ({ ...request, tags })),
      gaps: gaps.map((gap) => toLogGap(gap)),
    };
  });
}
