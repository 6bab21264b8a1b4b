import { database } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { MAX_CHOSEN } from "@/lib/protocol/selection-limit";
import { type Caller, mayDelete, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { catchUp } from "@/lib/server/sessions/derive";
import { buildListOrder, listQuerySchema } from "./list-query";
import { listingOf } from "./listing";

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
  const { condition, total } = await listingOf(query);
  const rows = await database()
    .select({ id: sessions.id, uploaderId: sessions.uploaderId })
    .from(sessions)
    .where(condition)
    .orderBy(...buildListOrder(query))
    .limit(MAX_CHOSEN);
  return { sessions: rows.map(({ id, uploaderId }) => ({ id, canDelete: mayDelete(caller, uploaderId) })), total };
}
