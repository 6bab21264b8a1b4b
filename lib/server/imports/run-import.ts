import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { ActionError, isConnectionLost } from "../errors";
import { deriveNow, deriveSoon } from "../sessions/derive";
import { runTask } from "../workers/tasks";
import { admitted } from "./admission";
import { discardImport, isDiscarded } from "./discard";
import { feedOf } from "./input-feed";
import { placeLoneGaps } from "./place-gaps";
import { recordProgress } from "./progress";
import type { ImportOutcome } from "./publish";
import type { ImportJob } from "./read-upload";
import { inputsOf, type SmallFile, type UploadInputs } from "./small-upload";

export interface LargeOptions {
  progressId?: string | null;
  /** Cancels the import, unless it is published by then. */
  signal?: AbortSignal;
}

async function storeLarge(
  job: ImportJob,
  inputs: UploadInputs,
  { progressId = null, signal }: LargeOptions,
): Promise<ImportOutcome> {
  const { importId, uploaderId } = job;
  await database().insert(imports).values({ id: importId, uploaderId, progressId });
  const progress = { bytes: 0, requests: 0 };
  const stopRecording = recordProgress(importId, progress);
  // Where the database is gone, a sweep does this later.
  const discard = (): void => void discardImport(importId).catch(() => {});
  try {
    const outcome = await runTask("storeImport", job, { feed: feedOf(inputs, progress), signal });
    if (outcome.kind !== "published") discard();
    return outcome;
  } catch (error) {
    // Only an upload with a name can be cancelled from another connection.
    if (progressId !== null && !isConnectionLost(error) && (await isDiscarded(importId).catch(() => false))) {
      throw new ActionError(409, "cancelled", "The import was cancelled. Nothing was stored.");
    }
    discard();
    throw error;
  } finally {
    stopRecording();
  }
}

/**
 * Resolves only after the commit, and after the analysis of the sessions that it began. If it throws, all of the import is
 * stored or none of it.
 */
export async function runImport(
  job: ImportJob,
  upload: { files: SmallFile[] } | { inputs: UploadInputs },
  options: LargeOptions = {},
): Promise<ImportOutcome> {
  const small = "files" in upload ? await runTask("storeSmall", { ...job, files: upload.files }) : null;
  const inputs = "files" in upload ? inputsOf(upload.files) : upload.inputs;
  const outcome = small && small.kind !== "large" ? small : await admitted("large", () => storeLarge(job, inputs, options));
  if (outcome.kind === "unusable") await placeLoneGaps(outcome.gaps, job.uploaderId);
  if (outcome.kind === "published") await deriveNow(outcome.begunSessionIds);
  // A session that only grew is analysed later, so that one more turn does not cost as much as all the turns before it.
  deriveSoon();
  return outcome;
}
