import { and, desc, eq, gt, isNull, lt, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { isAnyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { importHolds, imports } from "@/db/schema/imports";
import { requests } from "@/db/schema/requests";
import { pluck } from "@/lib/base/maps";
import { type Caller, getUserId, requireUploader } from "../caller";
import { deleteRequests } from "../storage/garbage-collection";
import { type ImportResult, loadImportResult } from "./import-result";
import type { Progress } from "./input-feed";

/**
 * Watches, cancels and cleans up after staged uploads. All of that goes through the upload's `imports` row, which exists
 * unpublished while the upload runs, so it works from any server on the same database.
 */

export const progressIdSchema = z.object({
  progressId: z
    .string()
    .regex(/^[\w-]{1,100}$/, "must be up to 100 letters, digits, - and _")
    .nullable(),
});

export interface UploadProgress extends Progress {
  /** The upload is committed and can no longer be cancelled. Its reply may still be waiting for the analysis. */
  stored: boolean;
}

export interface Cancellation {
  /** The import, if its commit came before the cancellation. Null if nothing of it is stored. */
  stored: ImportResult | null;
}

const TICK_MS = 250;
/** Without new bytes the row is still written after so many ticks, as a heartbeat for `discardAbandonedImports`. */
const HEARTBEAT_TICKS = 40;

/** Copies `progress` to the import's row periodically, until the returned function is called. */
export function startRecordingProgress(importId: string, progress: Progress): () => void {
  let tick = 0;
  let lastWritten = { bytes: 0, tick };
  let isWriting = false;
  const timer = setInterval(async () => {
    tick++;
    const isDue = progress.bytes !== lastWritten.bytes || tick - lastWritten.tick >= HEARTBEAT_TICKS;
    if (isWriting || !isDue) return;
    isWriting = true;
    lastWritten = { bytes: progress.bytes, tick };
    await database()
      .update(imports)
      .set({ bytesRead: progress.bytes, requestsRead: progress.requests, aliveAt: sql`now()` })
      .where(eq(imports.id, importId))
      // If the database is unreachable, the upload's own next statement fails and reports that.
      .catch(() => {});
    isWriting = false;
  }, TICK_MS);
  return () => clearInterval(timer);
}

/** A progress id is chosen by a client, so it selects only among that uploader's imports. */
function whereProgressId(caller: Caller, progressId: string): SQL | undefined {
  return and(eq(imports.progressId, progressId), sql`${imports.uploaderId} is not distinct from ${getUserId(caller)}`);
}

/** The counts are zero before the upload has begun, and again once it is stored or has failed. */
export async function getProgress(caller: Caller, progressId: string): Promise<UploadProgress> {
  requireUploader(caller);
  // Each half of this condition has an index. Finding an older import by its progress id would scan the table.
  const isRunningOrRecent = or(isNull(imports.publishedAt), gt(imports.publishedAt, sql`now() - interval '1 minute'`));
  const [upload] = await database()
    .select({ bytes: imports.bytesRead, requests: imports.requestsRead, publishedAt: imports.publishedAt })
    .from(imports)
    .where(and(whereProgressId(caller, progressId), isRunningOrRecent))
    .orderBy(desc(imports.createdAt))
    .limit(1);
  if (!upload || upload.publishedAt) return { bytes: 0, requests: 0, stored: upload !== undefined };
  return { bytes: upload.bytes, requests: upload.requests, stored: false };
}

/** Deletes the unpublished imports that meet `condition`, with their staged rows and the content that only they held. */
async function discardUnpublished(condition: SQL): Promise<void> {
  const isDiscardable = and(condition, isNull(imports.publishedAt));
  if ((await database().$count(imports, isDiscardable)) === 0) return;
  await withExclusiveStoreLock(async (tx) => {
    const ids = pluck(await tx.select({ id: imports.id }).from(imports).where(isDiscardable), "id");
    const holds = await tx.select({ hashes: importHolds.hashes }).from(importHolds).where(isAnyOf(importHolds.importId, ids));
    await tx.delete(imports).where(isAnyOf(imports.id, ids));
    await deleteRequests(tx, isAnyOf(requests.importId, ids), pluck(holds, "hashes").flat());
  });
}

/** Removes everything that an import has staged. Does nothing if the import is committed. */
export function discardImport(importId: string): Promise<void> {
  return discardUnpublished(eq(imports.id, importId));
}

export async function isDiscarded(importId: string): Promise<boolean> {
  return (await database().$count(imports, eq(imports.id, importId))) === 0;
}

/** Removes the imports whose heartbeat has stopped: their server died, or lost the database before it could clean up. */
export function discardAbandonedImports(): Promise<void> {
  return discardUnpublished(lt(imports.aliveAt, sql`now() - interval '5 minutes'`));
}

/**
 * Cancels an upload and says whether it was stored, which a client cannot tell from a broken connection. The answer is final:
 * discarding and committing both take the store lock exclusively, so exactly one of them wins.
 */
export async function cancelImport(caller: Caller, progressId: string, origin: string): Promise<Cancellation> {
  requireUploader(caller);
  const [upload] = await database()
    .select({ id: imports.id })
    .from(imports)
    .where(whereProgressId(caller, progressId))
    .orderBy(desc(imports.createdAt))
    .limit(1);
  if (!upload) return { stored: null };
  await discardImport(upload.id);
  return { stored: (await isDiscarded(upload.id)) ? null : await loadImportResult(upload.id, origin) };
}
