import { database } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { MAX_CHOSEN } from "@/lib/protocol/selection-limit";
import { type Caller, mayDelete, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { catchUp } from "@/lib/server/sessions/derive";
import { listQuerySchema, orderOf } from "./list-query";
import { listingOf } from "./listing";

export interface SessionIds {
  /** In the list's order, and no more than one call can tag or delete. */
  sessions: { id: string; canDelete: boolean }[];
  total: number;
}

/** For acting on all pages of a list. The action then names its sessions, so one that arrives meanwhile is not among them. */
export async function listSessionIds(caller: Caller, input: unknown): Promise<SessionIds> {
  requireMember(caller);
  const query = parseInput(listQuerySchema, input);
  await catchUp();
  const { condition, total } = await listingOf(query);
  const rows = await database()
    .select({ id: sessions.id, uploaderId: sessions.uploaderId })
    .from(sessions)
    .where(condition)
    .orderBy(...orderOf(query))
    .limit(MAX_CHOSEN);
  return { sessions: rows.map(({ id, uploaderId }) => ({ id, canDelete: mayDelete(caller, uploaderId) })), total };
}
