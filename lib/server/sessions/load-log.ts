import { and, not } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { inSnapshot } from "@/db/locks";
import { sessionRequests } from "@/db/schema/requests";
import { ContentStore } from "@/lib/model/content-store";
import type { Log } from "@/lib/model/log";
import { loadRequests } from "../storage/load-requests";
import { findSession } from "./find-session";

/** The ids of request rows, in order of arrival. Rows never change, so no later upload or merge widens a scope. */
export type Scope = number[];

/** The requests that these sessions have now, in order of arrival. */
export function currentRequests(tx: Tx, sessionIds: string[]): Promise<(typeof sessionRequests.$inferSelect)[]> {
  return tx
    .select()
    .from(sessionRequests)
    .where(and(anyOf(sessionRequests.sessionId, sessionIds), not(sessionRequests.superseded)))
    .orderBy(sessionRequests.arrival);
}

export async function currentScope(tx: Tx, sessionId: string): Promise<Scope> {
  return (await currentRequests(tx, [sessionId])).map(({ requestId }) => requestId);
}

/** A request keeps its arrival when its reply comes later and when sessions merge. */
export function arrivalsOf(tx: Tx, scope: Scope): Promise<{ requestId: number; arrival: number }[]> {
  const { requestId, arrival } = sessionRequests;
  return tx.select({ requestId, arrival }).from(sessionRequests).where(anyOf(requestId, scope));
}

export async function loadScope(tx: Tx, scope: Scope): Promise<Log> {
  const content = new ContentStore();
  const loaded = await loadRequests(tx, scope, content);
  return { content, requests: scope.flatMap((id) => loaded.get(id) ?? []) };
}

export function scopeOf(sessionId: string): Promise<Scope> {
  return inSnapshot(async (tx) => currentScope(tx, (await findSession(sessionId, tx)).id));
}

/** Checks no caller. */
export function loadLog(sessionId: string, scope?: Scope): Promise<Log> {
  return inSnapshot(async (tx) => {
    const { id } = await findSession(sessionId, tx);
    return loadScope(tx, scope ?? (await currentScope(tx, id)));
  });
}
