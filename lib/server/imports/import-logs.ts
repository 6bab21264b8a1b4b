import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import type { LogInput } from "@/lib/import/files/log-input";
import { type Caller, requireUploader, userIdOf } from "../caller";
import { ActionError, isConnectionLost } from "../errors";
import { parseInput } from "../input";
import { deriveNow, deriveSoon } from "../sessions/derive";
import { tagsSchema } from "../sessions/tags";
import { newId } from "../storage/ids";
import { runTask } from "../workers/tasks";
import { discardImport, isDiscarded } from "./discard";
import { describeImport, type ImportResult } from "./get-import";
import { feedOf } from "./input-feed";
import type { Labels } from "./labels";
import { progressInput, recordProgress } from "./progress";
import type { ImportOutcome } from "./store-import";

interface ImportOptions extends Partial<Labels> {
  /** What the sessions' links start with. */
  origin?: string;
  progressId?: string | null;
  /** Cancels the import, unless it is published by then. */
  signal?: AbortSignal;
}

function refusalOf(outcome: Exclude<ImportOutcome, { kind: "published" }>): ActionError {
  if (outcome.kind === "past_limit") return new ActionError(413, "past_limit", outcome.message);
  const { problems, sources } = outcome;
  const message = problems[0]?.message ?? "The upload holds no file. Send one as the body, or several as multipart.";
  return new ActionError(422, "nothing_usable", message, { problems, sources });
}

/** Resolves only after the commit. If it throws, all of the import is stored or none of it. */
export async function importLogs(
  caller: Caller,
  inputs: Iterable<LogInput> | AsyncIterable<LogInput>,
  { origin = "", progressId = null, signal, tags = [], sample = false }: ImportOptions = {},
): Promise<ImportResult> {
  requireUploader(caller);
  parseInput(progressInput, { progressId });
  const labels = { tags: parseInput(tagsSchema, tags), sample };
  const [importId, uploaderId] = [newId(), userIdOf(caller)];
  await database().insert(imports).values({ id: importId, uploaderId, progressId });

  const progress = { bytes: 0, requests: 0 };
  const stopRecording = recordProgress(importId, progress);
  try {
    const outcome = await runTask("storeImport", { importId, uploaderId, labels }, { feed: feedOf(inputs, progress), signal });
    if (outcome.kind !== "published") throw refusalOf(outcome);
    // A session that only grew is analysed later, so that one more turn does not cost as much as all the turns before it.
    await deriveNow(outcome.begunSessionIds);
    deriveSoon();
  } catch (error) {
    // Only an upload with a name can be cancelled from another connection.
    if (progressId !== null && !isConnectionLost(error) && (await isDiscarded(importId).catch(() => false))) {
      throw new ActionError(409, "cancelled", "The import was cancelled. Nothing was stored.");
    }
    // Where the database is gone, a sweep does this later.
    void discardImport(importId).catch(() => {});
    throw error;
  } finally {
    stopRecording();
  }
  return describeImport(importId, origin);
}
