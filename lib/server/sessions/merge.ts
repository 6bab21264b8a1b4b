import { eq, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { sessionRequests } from "@/db/schema/requests";
import { sessionAliases, sessionFiles, sessionParts, sessions } from "@/db/schema/sessions";
import { shares } from "@/db/schema/shares";
import { MAX_TAGS } from "@/lib/log/tags";
import type { SessionRow } from "./find-session";
import { mergeGaps } from "./gaps";

/** The oldest keeps its id, and this gives it, and the others become its aliases. Call it under the store's lock, on pending sessions. */
export async function mergeSessions(tx: Tx, sessionIds: string[]): Promise<SessionRow> {
  const all = await tx.select().from(sessions).where(anyOf(sessions.id, sessionIds)).orderBy(sessions.createdAt, sessions.id);
  const [oldest, ...absorbed] = all;
  if (!oldest) throw new Error("There is no session to merge into.");

  const ids = absorbed.map(({ id }) => id);
  const sessionId = oldest.id;
  for (const table of [sessionRequests, sessionAliases, shares])
    await tx.update(table).set({ sessionId }).where(anyOf(table.sessionId, ids));
  await tx.execute(sql`insert into ${sessionFiles} (session_id, name, lower_name, seen_at)
    select ${sessionId}, name, lower_name, seen_at from ${sessionFiles} where ${anyOf(sessionFiles.sessionId, ids)}
    on conflict do nothing`);
  await tx.execute(sql`insert into ${sessionParts} (session_id, id_key, position) overriding system value
    select ${sessionId}, id_key, position from ${sessionParts} where ${anyOf(sessionParts.sessionId, ids)}
    on conflict do nothing`);
  await tx.delete(sessions).where(anyOf(sessions.id, ids));
  await tx.insert(sessionAliases).values(ids.map((id) => ({ id, sessionId })));
  const [merged = oldest] = await tx
    .update(sessions)
    .set({
      customTitle: all.find(({ customTitle }) => customTitle !== null)?.customTitle ?? null,
      tags: [...new Set(all.flatMap(({ tags }) => tags))].slice(0, MAX_TAGS),
      gaps: mergeGaps(all.flatMap(({ gaps }) => gaps)),
      sample: all.every(({ sample }) => sample),
      // A merge must not let one member delete what another uploaded, so a mixed session is left to admins.
      uploaderId: all.every(({ uploaderId }) => uploaderId === oldest.uploaderId) ? oldest.uploaderId : null,
      // Above every revision that a page of any of them may have seen.
      revision: all.reduce((latest, { revision }) => Math.max(latest, revision), 0),
    })
    .where(eq(sessions.id, sessionId))
    .returning();
  return merged;
}
