import { and, eq, exists, isNotNull, notExists } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { imports, placements } from "@/db/schema/imports";
import { requests, sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { type Caller, mayDelete, requireMember } from "../caller";
import { ActionError } from "../errors";
import { subtractFromRollups } from "../overview/rollups";
import { deleteRequests } from "../storage/garbage-collection";
import { findSession } from "./find-session";

/** An import's record holds file names, so it goes with the last of its requests. A running import keeps its own. */
async function forgetInImports(tx: Tx, keys: string[]): Promise<void> {
  const published = tx
    .select()
    .from(imports)
    .where(and(eq(imports.id, placements.importId), isNotNull(imports.publishedAt)));
  const stillStored = tx.select().from(sessionRequests).where(eq(sessionRequests.key, placements.key));
  const removed = await tx
    .delete(placements)
    .where(and(anyOf(placements.key, keys), exists(published), notExists(stillStored)))
    .returning({ importId: placements.importId });
  const touched = [...new Set(removed.map(({ importId }) => importId))];
  const left = tx.select().from(placements).where(eq(placements.importId, imports.id));
  await tx.delete(imports).where(and(anyOf(imports.id, touched), notExists(left)));
}

/** Removes sessions with their links and all content that nothing else uses. Call it under the store's lock. */
export async function removeSessions(tx: Tx, sessionIds: string[]): Promise<void> {
  const held = await tx
    .delete(sessionRequests)
    .where(anyOf(sessionRequests.sessionId, sessionIds))
    .returning({ requestId: sessionRequests.requestId, key: sessionRequests.key });
  await deleteRequests(tx, anyOf(requests.id, pluck(held, "requestId")));
  await forgetInImports(tx, pluck(held, "key"));
  await subtractFromRollups(tx, sessionIds);
  await tx.delete(sessions).where(anyOf(sessions.id, sessionIds));
}

export async function deleteSession(caller: Caller, sessionId: string): Promise<void> {
  requireMember(caller);
  await withStoreLock(async (tx) => {
    const { id, uploaderId } = await findSession(sessionId, tx);
    if (!mayDelete(caller, uploaderId))
      throw new ActionError(403, "forbidden", "Only its uploader or an admin can delete a session.");
    await removeSessions(tx, [id]);
  });
}
