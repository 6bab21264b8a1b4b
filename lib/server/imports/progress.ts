import { and, desc, eq, gt, isNull, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { type Caller, requireUploader, userIdOf } from "../caller";
import type { Progress } from "./input-feed";

export const progressInput = z.object({
  progressId: z
    .string()
    .regex(/^[\w-]{1,100}$/, "must be up to 100 letters, digits, - and _")
    .nullable(),
});

export interface UploadProgress extends Progress {
  /** It is published, and can no longer be cancelled. Its reply waits for the analysis. */
  stored: boolean;
}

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

export function uploadNamed(caller: Caller, progressId: string): SQL | undefined {
  return and(eq(imports.progressId, progressId), sql`${imports.uploaderId} is not distinct from ${userIdOf(caller)}`);
}

/** The counts are zero before the caller's upload of that name has begun, and again once it is stored or has failed. */
export async function getProgress(caller: Caller, progressId: string): Promise<UploadProgress> {
  requireUploader(caller);
  // An index finds each of the two, and none finds an older import by this name.
  const underWay = or(isNull(imports.publishedAt), gt(imports.publishedAt, sql`now() - interval '1 minute'`));
  const [upload] = await database()
    .select({ bytes: imports.bytesRead, requests: imports.requestsRead, publishedAt: imports.publishedAt })
    .from(imports)
    .where(and(uploadNamed(caller, progressId), underWay))
    .orderBy(desc(imports.createdAt))
    .limit(1);
  if (!upload || upload.publishedAt) return { bytes: 0, requests: 0, stored: upload !== undefined };
  return { bytes: upload.bytes, requests: upload.requests, stored: false };
}
