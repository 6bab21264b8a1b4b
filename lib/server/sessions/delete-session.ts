import { and, eq, exists, isNotNull, notExists } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { imports, placements } from "@/db/schema/imports";
import { requests, sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { type Caller, canDeleteSession, requireMember } from "../caller";
import { ActionError } from "../errors";
import { removeStarts } from "../neighbours/starts";
import { subtractFromRollups } from "../overview/rollups";
import { deleteRequests } from "../storage/garbage-collection";
import { findSession } from "./find-session";

/**
 * Removes the deleted requests from the published imports that held them. An import that has no request left is deleted too, as
 * its row holds file names. A running import is left alone.
 */
async function removeFromImports(tx: Tx, keys: string[]): Promise<void> {
  const published = tx
    .select()
    .from(imports)
    .where(and(eq(imports.id, placements.importId), isNotNull(imports.publishedAt)));
  const stillStored = tx.select().from(sessionRequests).where(eq(sessionRequests.key, placements.key));
  const removed = await tx
    .delete(placements)
    .where(and(isAnyOf(placements.key, keys), exists(published), notExists(stillStored)))
    .returning({ importId: placements.importId });
  const touchedIds = [...new Set(pluck(removed, "importId"))];
  const remaining = tx.select().from(placements).where(eq(placements.importId, imports.id));
  await tx.delete(imports).where(and(isAnyOf(imports.id, touchedIds), notExists(remaining)));
}

/**
 * Deletes sessions with their share links and all content that nothing else uses. The caller holds the store lock exclusively.
 */
export async function removeSessions(tx: Tx, sessionIds: string[]): Promise<void> {
  const deleted = await tx
    .delete(sessionRequests)
    .where(isAnyOf(sessionRequests.sessionId, sessionIds))
    .returning({ requestId: sessionRequests.requestId, key: sessionRequests.key });
  await deleteRequests(tx, isAnyOf(requests.id, pluck(deleted, "requestId")));
  await removeFromImports(tx, pluck(deleted, "key"));
  await subtractFromRollups(tx, sessionIds);
  await removeStarts(tx, sessionIds);
  await tx.delete(sessions).where(isAnyOf(sessions.id, sessionIds));
}

export async function deleteSession(caller: Caller, sessionId: string): Promise<void> {
  requireMember(caller);
  await withExclusiveStoreLock(async (tx) => {
    const { id, uploaderId } = await findSession(sessionId, tx);
    if (!canDeleteSession(caller, uploaderId))
      throw new ActionError(403, "forbidden", "Only its uploader or an admin can delete a session.");
    await removeSessions(tx, [id]);
  });
}
