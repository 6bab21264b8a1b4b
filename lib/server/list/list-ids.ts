import { database } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { MAX_SELECTED_SESSIONS } from "@/lib/protocol/selection-limit";
import { type Caller, canDeleteSession, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { catchUp } from "@/lib/server/sessions/derive";
import { buildListOrder, listQuerySchema } from "./list-query";
import { resolveListing } from "./listing";

export interface SessionIds {
  /** In the list's order, up to the number that one call can tag or delete. */
  sessions: { id: string; canDelete: boolean }[];
  total: number;
}

/**
 * The ids on all pages of a list, for "select all". The action that follows names these ids, so it spares sessions that arrive
 * later.
 */
export async function listSessionIds(caller: Caller, input: unknown): Promise<SessionIds> {
  requireMember(caller);
  const query = parseInput(listQuerySchema, input);
  await catchUp();
  const { condition, total } = await resolveListing(query);
  const rows = await database()
    .select({ id: sessions.id, uploaderId: sessions.uploaderId })
    .from(sessions)
    .where(condition)
    .orderBy(...buildListOrder(query))
    .limit(MAX_SELECTED_SESSIONS);
  return { sessions: rows.map(({ id, uploaderId }) => ({ id, canDelete: canDeleteSession(caller, uploaderId) })), total };
}
