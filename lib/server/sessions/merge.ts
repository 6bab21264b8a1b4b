import { eq, sql } from "drizzle-orm";
import { isAnyOf } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { sessionRequests } from "@/db/schema/requests";
import { sessionAliases, sessionFiles, sessionParts, sessions } from "@/db/schema/sessions";
import { shares } from "@/db/schema/shares";
import { MAX_TAGS } from "@/lib/log/tags";
import { removeStarts } from "../neighbours/starts";
import type { SessionRow } from "./find-session";
import { mergeGaps } from "./gaps";

/**
 * Merges the sessions into the oldest and returns its row. The other ids become aliases, so their links keep working.
 * The caller holds the store lock exclusively, and has marked the sessions as pending.
 */
export async function mergeSessions(tx: Tx, sessionIds: string[]): Promise<SessionRow> {
  const rows = await tx.select().from(sessions).where(isAnyOf(sessions.id, sessionIds)).orderBy(sessions.createdAt, sessions.id);
  const [oldest, ...absorbed] = rows;
  if (!oldest) throw new Error("There is no session to merge into.");

  const absorbedIds = absorbed.map(({ id }) => id);
  const sessionId = oldest.id;
  for (const table of [sessionRequests, sessionAliases, shares])
    await tx.update(table).set({ sessionId }).where(isAnyOf(table.sessionId, absorbedIds));
  await tx.execute(sql`insert into ${sessionFiles} (session_id, name, lower_name, seen_at)
    select ${sessionId}, name, lower_name, seen_at from ${sessionFiles} where ${isAnyOf(sessionFiles.sessionId, absorbedIds)}
    on conflict do nothing`);
  await tx.execute(sql`insert into ${sessionParts} (session_id, id_key, position) overriding system value
    select ${sessionId}, id_key, position from ${sessionParts} where ${isAnyOf(sessionParts.sessionId, absorbedIds)}
    on conflict do nothing`);
  await removeStarts(tx, absorbedIds);
  await tx.delete(sessions).where(isAnyOf(sessions.id, absorbedIds));
  await tx.insert(sessionAliases).values(absorbedIds.map((id) => ({ id, sessionId })));
  const [merged = oldest] = await tx
    .update(sessions)
    .set({
      customTitle: rows.find(({ customTitle }) => customTitle !== null)?.customTitle ?? null,
      tags: [...new Set(rows.flatMap(({ tags }) => tags))].slice(0, MAX_TAGS),
      gaps: mergeGaps(rows.flatMap(({ gaps }) => gaps)),
      sample: rows.every(({ sample }) => sample),
      // A merge must not let one member delete what another uploaded, so a mixed session is left to admins.
      uploaderId: rows.every(({ uploaderId }) => uploaderId === oldest.uploaderId) ? oldest.uploaderId : null,
      // `publish` adds one, which puts the revision above any that an open page of these sessions has seen.
      revision: rows.reduce((latest, { revision }) => Math.max(latest, revision), 0),
    })
    .where(eq(sessions.id, sessionId))
    .returning();
  return merged;
}
