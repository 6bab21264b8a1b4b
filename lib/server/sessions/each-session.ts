import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { batches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { sessionAliases, sessions } from "@/db/schema/sessions";
import { whole } from "@/lib/base/words";
import { MAX_CHOSEN } from "@/lib/protocol/selection-limit";
import { filterText } from "../overview/scope";
import type { SessionRow } from "./find-session";

/** So that pages and uploads get their turn between two steps. */
export const SESSIONS_PER_STEP = 20;

export const idsSchema = z
  .array(filterText)
  .min(1, "Name at least one session.")
  .max(MAX_CHOSEN, `Name at most ${whole(MAX_CHOSEN)} sessions at a time.`);

export type Chosen = Pick<SessionRow, "id" | "tags" | "uploaderId">;

/** Each id as it was given, in one of the three. */
export interface BulkActionResult {
  done: string[];
  refused: string[];
  missing: string[];
}

/** Takes ids, or those of sessions that were merged. `act` runs under the store's lock, and gives the sessions that it refused. */
export async function actOnEach(
  ids: string[],
  act: (tx: Tx, chosen: Chosen[]) => Promise<Set<string>>,
): Promise<BulkActionResult> {
  const outcomes: BulkActionResult = { done: [], refused: [], missing: [] };
  for (const step of batches(new Set(ids), SESSIONS_PER_STEP)) {
    await withStoreLock(async (tx) => {
      const found = await tx
        .select({ given: sql<string>`given.id`, id: sessions.id, tags: sessions.tags, uploaderId: sessions.uploaderId })
        .from(sql`unnest(${sql.param(step)}::text[]) given(id)`)
        .leftJoin(sessionAliases, eq(sessionAliases.id, sql`given.id`))
        .innerJoin(sessions, eq(sessions.id, sql`coalesce(${sessionAliases.sessionId}, given.id)`));
      const refused = await act(tx, [...new Map(found.map((session) => [session.id, session])).values()]);
      for (const id of step) {
        const session = found.find(({ given }) => given === id);
        outcomes[!session ? "missing" : refused.has(session.id) ? "refused" : "done"].push(id);
      }
    });
  }
  return outcomes;
}
