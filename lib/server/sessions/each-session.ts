import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { splitIntoBatches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { sessionAliases, sessions } from "@/db/schema/sessions";
import { formatInteger } from "@/lib/base/words";
import { MAX_SELECTED_SESSIONS } from "@/lib/protocol/selection-limit";
import { filterText } from "../overview/scope";
import type { SessionRow } from "./find-session";

/** A bulk action changes this many sessions in one transaction, so that pages and uploads get the lock between its steps. */
export const SESSIONS_PER_STEP = 20;

export const idsSchema = z
  .array(filterText)
  .min(1, "Name at least one session.")
  .max(MAX_SELECTED_SESSIONS, `Name at most ${formatInteger(MAX_SELECTED_SESSIONS)} sessions at a time.`);

export type SessionToActOn = Pick<SessionRow, "id" | "tags" | "uploaderId">;

/** Every id that the caller gave is in one of these lists, spelled as it was given. */
export interface BulkActionResult {
  done: string[];
  refused: string[];
  missing: string[];
}

/**
 * Runs `act` on the sessions with these ids or aliases, a few at a time, under the store's lock. `act` returns the ids of the
 * sessions that it refused to change.
 */
export async function actOnEach(
  ids: string[],
  act: (tx: Tx, chosen: SessionToActOn[]) => Promise<Set<string>>,
): Promise<BulkActionResult> {
  const outcomes: BulkActionResult = { done: [], refused: [], missing: [] };
  for (const step of splitIntoBatches(new Set(ids), SESSIONS_PER_STEP)) {
    await withExclusiveStoreLock(async (tx) => {
      const found = await tx
        .select({ given: sql<string>`given.id`, id: sessions.id, tags: sessions.tags, uploaderId: sessions.uploaderId })
        .from(sql`unnest(${sql.param(step)}::text[]) given(id)`)
        .leftJoin(sessionAliases, eq(sessionAliases.id, sql`given.id`))
        .innerJoin(sessions, eq(sessions.id, sql`coalesce(${sessionAliases.sessionId}, given.id)`));
      const refused = await act(tx, [...new Map(found.map((session) => [session.id, session])).values()]);
      for (const id of step) {
        const session = found.find(({ given }) => given === id);
        if (!session) outcomes.missing.push(id);
        else if (refused.has(session.id)) outcomes.refused.push(id);
        else outcomes.done.push(id);
      }
    });
  }
  return outcomes;
}
