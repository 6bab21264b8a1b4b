import { and } from "drizzle-orm";
import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { database, type Tx } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { type Caller, canDeleteSession, requireMember } from "../caller";
import { parseInput } from "../input";
import { type ListQuery, listQuerySchema } from "../list/list-query";
import { resolveListing } from "../list/listing";
import { removeSessions } from "./delete-session";
import { actOnEach, idsSchema, type SessionToActOn } from "./each-session";
import { findSamples } from "./samples";

export interface Deletion {
  deleted: string[];
  /** Not deleted, because only their uploader or an admin can delete them. */
  forbidden: string[];
  missing: string[];
  /** Not deleted, because they no longer match the list's filters. Present only if the call gave `list`. */
  unlisted?: string[];
}

/** Deletes the sessions that the caller may delete, and returns the ids of the others. */
async function removeAllowed(tx: Tx, caller: Caller, chosen: Pick<SessionToActOn, "id" | "uploaderId">[]): Promise<Set<string>> {
  const allowed = chosen.filter(({ uploaderId }) => canDeleteSession(caller, uploaderId));
  if (allowed.length > 0) await removeSessions(tx, pluck(allowed, "id"));
  return new Set(chosen.flatMap((session) => (allowed.includes(session) ? [] : session.id)));
}

/**
 * Returns the ids that the filtered list still shows. That excludes the id of a session which has been merged into another:
 * deleting by that alias would delete a session that nobody chose.
 */
async function findListed(ids: string[], list: ListQuery): Promise<Set<string>> {
  const { condition } = await resolveListing(list);
  const rows = await database()
    .select({ id: sessions.id })
    .from(sessions)
    .where(and(isAnyOf(sessions.id, ids), condition));
  return new Set(pluck(rows, "id"));
}

const inputSchema = z.strictObject({ ids: idsSchema, list: listQuerySchema.optional() });

/**
 * Deletes several sessions. `list` holds the filters of the list on which they were chosen, and spares those that it no longer
 * shows.
 */
export async function deleteSessions(caller: Caller, input: unknown): Promise<Deletion> {
  requireMember(caller);
  const { ids, list } = parseInput(inputSchema, input);
  const listed = list ? await findListed(ids, list) : new Set(ids);
  const { done, refused, missing } = await actOnEach(
    ids.filter((id) => listed.has(id)),
    (tx, chosen) => removeAllowed(tx, caller, chosen),
  );
  return { deleted: done, forbidden: refused, missing, unlisted: list && ids.filter((id) => !listed.has(id)) };
}

/** The samples are looked up under the lock, because a sample that gains a real request stops being a sample. */
export async function deleteSamples(caller: Caller): Promise<Deletion> {
  requireMember(caller);
  return withExclusiveStoreLock(async (tx) => {
    const samples = await findSamples(tx);
    const kept = await removeAllowed(tx, caller, samples);
    return { deleted: pluck(samples, "id").filter((id) => !kept.has(id)), forbidden: [...kept], missing: [] };
  });
}
