import { z } from "zod";
import type { Tx } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { pluck } from "@/lib/model/maps";
import { type Caller, mayDelete, requireMember } from "../caller";
import { parseInput } from "../input";
import { removeSessions } from "./delete-session";
import { actOnEach, type Chosen, idsSchema } from "./each-session";
import { findSamples } from "./samples";

export interface Deletion {
  deleted: string[];
  /** Kept, as only their uploader or an admin can delete them. */
  forbidden: string[];
  missing: string[];
}

/** Gives those that it kept. */
async function removeAllowed(tx: Tx, caller: Caller, chosen: Pick<Chosen, "id" | "uploaderId">[]): Promise<Set<string>> {
  const allowed = chosen.filter(({ uploaderId }) => mayDelete(caller, uploaderId));
  if (allowed.length > 0) await removeSessions(tx, pluck(allowed, "id"));
  return new Set(chosen.flatMap((session) => (allowed.includes(session) ? [] : session.id)));
}

export async function deleteSessions(caller: Caller, input: unknown): Promise<Deletion> {
  requireMember(caller);
  const { ids } = parseInput(z.strictObject({ ids: idsSchema }), input);
  const { done, refused, missing } = await actOnEach(ids, (tx, chosen) => removeAllowed(tx, caller, chosen));
  return { deleted: done, forbidden: refused, missing };
}

/** They are found under the lock, since a sample that gains a real request is a sample no more. */
export async function deleteSamples(caller: Caller): Promise<Deletion> {
  requireMember(caller);
  return withStoreLock(async (tx) => {
    const samples = await findSamples(tx);
    const kept = await removeAllowed(tx, caller, samples);
    return { deleted: pluck(samples, "id").filter((id) => !kept.has(id)), forbidden: [...kept], missing: [] };
  });
}
