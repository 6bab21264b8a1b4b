import { and, desc, eq, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { type Caller, requireUploader, userIdOf } from "../caller";
import type { Progress } from "./input-feed";

export const progressIdSchema = z.string().regex(/^[\w-]{1,100}$/, "progress takes up to 100 letters, digits, - and _");

const BEAT_MS = 250;
/** With nothing new to tell, a beat still shows that the import is alive. */
const QUIET_BEATS = 40;

/** Progress goes through the database, since another server may be asked for it. Gives the function that stops it. */
export function recordProgress(importId: string, progress: Progress): () => void {
  let written = { bytes: 0, beat: 0 };
  let beat = 0;
  let writing = false;
  const timer = setInterval(async () => {
    beat++;
    if (writing || (progress.bytes === written.bytes && beat - written.beat < QUIET_BEATS)) return;
    writing = true;
    written = { bytes: progress.bytes, beat };
    await database()
      .update(imports)
      .set({ bytesRead: progress.bytes, requestsRead: progress.requests, aliveAt: sql`now()` })
      .where(eq(imports.id, importId))
      // If the database is gone, the import itself will find out.
      .catch(() => {});
    writing = false;
  }, BEAT_MS);
  return () => clearInterval(timer);
}

/** Zero before the caller's upload of that name has begun, and again once it has ended. */
export async function getProgress(caller: Caller, progressId: string): Promise<Progress> {
  requireUploader(caller);
  const own = sql`${imports.uploaderId} is not distinct from ${userIdOf(caller)}`;
  const [progress] = await database()
    .select({ bytes: imports.bytesRead, requests: imports.requestsRead })
    .from(imports)
    .where(and(eq(imports.progressId, progressId), isNull(imports.publishedAt), own))
    .orderBy(desc(imports.createdAt))
    .limit(1);
  return progress ?? { bytes: 0, requests: 0 };
}
