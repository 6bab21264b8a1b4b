import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import { type Caller, getUserId, requireUploader } from "../caller";
import { ActionError, isRetryable } from "../errors";
import { parseInput } from "../input";
import { getRuntime, runTask } from "../runtime";
import { deriveNow, deriveSoon } from "../sessions/derive";
import { tagsSchema } from "../sessions/tags";
import { generateId } from "../storage/ids";
import { type ImportResult, loadImportResult, toImportResult } from "./import-result";
import { createFeed, type UploadInputs } from "./input-feed";
import { placeGapsWithoutRequests } from "./place-gaps";
import { discardImport, isDiscarded, progressIdSchema, startRecordingProgress } from "./progress";
import type { ImportJob, UnstoredUpload } from "./read-upload";
import { bufferUpload } from "./upload-files";
import type { ImportOutcome } from "./upload-tasks";

/**
 * How an upload (what a client sends) becomes an import (its stored record). Start here.
 *
 * On the main thread, `importUpload` takes the upload's bytes, and `storeUpload` decides whether it is small or must be staged.
 * A worker thread (upload-tasks.ts) parses the bytes into requests and calls `commitUploads` (commit.ts). In one transaction that
 * function *matches* the requests against those already stored, *links* the rest to the sessions that they continue, *writes*
 * their rows, and *publishes* them (publish.ts), which makes them visible. A small upload, such as one call of a live agent,
 * shares that transaction with the other small uploads that are waiting: a group commit. Any other upload has its rows written
 * beforehand, in short transactions (staging.ts), so that the commit stays short however large the upload is. Back on the main
 * thread the new sessions are analysed (../sessions/derive.ts), and the client gets its answer.
 *
 * The invariant: an upload is acknowledged only after its commit, and whatever fails, all of it is visible or none of it.
 */

/** An upload that exceeds any of these limits is staged. `records` counts lines, JSON records and spans. */
const SMALL_UPLOAD = { bytes: 12 * 1024 * 1024, files: 16, records: 10_000, requests: 200 };

const MAX_UPLOADS_VARIABLE = "PREFIXSCOPE_MAX_UPLOADS";
const DEFAULT_MAX_STAGED = 32;
const ALL_PER_STAGED = 8;

interface UploadOptions {
  /** A name that the client chose for the upload, by which it polls the progress and can cancel (progress.ts). */
  progressId?: string | null;
  /** Aborting cancels a staged upload, unless it is committed by then. */
  signal?: AbortSignal;
}

/** How many uploads one server takes at a time. Each staged upload occupies a thread, while a small one holds only its bytes. */
export function readUploadLimits(): { all: number; staged: number } {
  const staged = Number(process.env[MAX_UPLOADS_VARIABLE] || DEFAULT_MAX_STAGED);
  if (!(Number.isInteger(staged) && staged > 0)) throw new Error(`${MAX_UPLOADS_VARIABLE} must be a whole number above 0.`);
  return { all: staged * ALL_PER_STAGED, staged };
}

/** Counts `work` against a limit while it runs. Past the limit it answers 503 at once: a queue would only hide the overload. */
export async function withUploadSlot<Result>(kind: "all" | "staged", work: () => Promise<Result>): Promise<Result> {
  const { uploadsInFlight } = getRuntime();
  const limit = readUploadLimits()[kind];
  if (uploadsInFlight[kind] >= limit) {
    const uploads = kind === "staged" ? "large or browser uploads" : "uploads";
    throw new ActionError(
      503,
      "busy",
      `The server has ${limit} ${uploads} under way, which is its limit. Try again in a moment.`,
    );
  }
  uploadsInFlight[kind]++;
  try {
    return await work();
  } finally {
    uploadsInFlight[kind]--;
  }
}

/** Streams the upload to a thread of its own. The unpublished `imports` row owns whatever that thread stages. */
async function storeWithStaging(job: ImportJob, inputs: UploadInputs, options: UploadOptions): Promise<ImportOutcome> {
  const { importId, uploaderId } = job;
  const { progressId = null, signal } = options;
  await database().insert(imports).values({ id: importId, uploaderId, progressId });
  const progress = { bytes: 0, requests: 0 };
  const stopRecordingProgress = startRecordingProgress(importId, progress);
  // If the database is unreachable, `discardAbandonedImports` cleans up later.
  const discardInBackground = (): void => void discardImport(importId).catch(() => {});
  try {
    const outcome = await runTask("storeStagedUpload", job, { feed: createFeed(inputs, progress), signal });
    if (outcome.kind !== "published") discardInBackground();
    return outcome;
  } catch (error) {
    // `cancelImport` stops an upload by deleting its row, which makes the task's next transaction fail.
    const mayBeCancelled = progressId !== null && !isRetryable(error);
    if (mayBeCancelled && (await isDiscarded(importId).catch(() => false))) {
      throw new ActionError(409, "cancelled", "The import was cancelled. Nothing was stored.");
    }
    discardInBackground();
    throw error;
  } finally {
    stopRecordingProgress();
  }
}

/**
 * The one place that decides whether an upload is staged. It is staged if
 *
 * - it has a `progressId`, as every upload from a browser does, because polling and cancelling need its `imports` row;
 * - it exceeds a limit in `SMALL_UPLOAD`; or
 * - it has a log file that does not begin with `{`. Archives and YAML can take long to parse however few their bytes, and all
 *   small uploads share one thread. An OTLP request is exempt, as it arrives here decompressed.
 */
async function storeUpload(job: ImportJob, inputs: UploadInputs, options: UploadOptions): Promise<ImportOutcome> {
  const stage = (stagedInputs: UploadInputs): Promise<ImportOutcome> =>
    withUploadSlot("staged", () => storeWithStaging(job, stagedInputs, options));
  if (options.progressId) return stage(inputs);

  const { files, replay } = await bufferUpload(inputs, { ...SMALL_UPLOAD, onlyJsonObjects: !job.traceEncoding });
  if (!files) return stage(replay());

  // Only parsing can count records and requests. Past those limits the task gives up with null, having written nothing.
  const outcome = await runTask("storeSmallUpload", { job, files, limits: SMALL_UPLOAD });
  return outcome ?? stage(replay());
}

/**
 * Resolves after the commit, once the sessions that the upload created are analysed or 20 seconds have passed. The caller holds an
 * upload slot.
 */
export async function importUpload(job: ImportJob, inputs: UploadInputs, options: UploadOptions = {}): Promise<ImportOutcome> {
  const outcome = await storeUpload(job, inputs, options);
  if (outcome.kind === "unusable") await placeGapsWithoutRequests(outcome.gaps, job.uploaderId);
  if (outcome.kind === "published") await deriveNow(outcome.newSessionIds);
  // A session that only grew is analysed later, so that one more turn does not cost as much as all the turns before it.
  deriveSoon();
  return outcome;
}

function explainUnstored(outcome: UnstoredUpload): ActionError {
  if (outcome.kind === "past_limit") return new ActionError(413, "past_limit", outcome.message);
  const { problems = [], sources = [] } = outcome.kind === "unusable" ? outcome : {};
  const message = problems[0]?.message ?? "The upload holds no file. Send one as the body, or several as multipart.";
  return new ActionError(422, "nothing_usable", message, { problems, sources });
}

interface ImportLogsOptions extends UploadOptions {
  tags?: string[];
  /** Marks the sessions as built-in samples. */
  sample?: boolean;
  /** What the sessions' links start with. */
  origin?: string;
}

/** The action behind `POST /api/imports`. ../traces/receive-traces.ts has its counterpart for `POST /v1/traces`. */
export async function importLogs(caller: Caller, inputs: UploadInputs, options: ImportLogsOptions = {}): Promise<ImportResult> {
  const { origin = "", progressId = null, signal, tags = [], sample = false } = options;
  requireUploader(caller);
  parseInput(progressIdSchema, { progressId });
  const labels = { tags: parseInput(tagsSchema, tags), sample };
  const job = { importId: generateId(), uploaderId: getUserId(caller), labels };
  const outcome = await withUploadSlot("all", () => importUpload(job, inputs, { progressId, signal }));

  if (outcome.kind === "unusable" && outcome.gaps.length > 0 && outcome.problems.length === 0) {
    // The upload held only a log writer's notices of lost calls. Those are stored on their sessions, and leave no import row.
    const { sources } = outcome;
    const nothingStored = { newRequests: 0, duplicates: 0, problems: [], sessions: [] };
    const name = sources[0]?.file ?? "";
    return toImportResult({ id: job.importId, name, createdAt: new Date(), sources, ...nothingStored }, origin);
  }
  if (outcome.kind !== "published") throw explainUnstored(outcome);
  // New sessions have been analysed since the commit, so their titles and statuses must be read again.
  if (outcome.asCommitted && outcome.newSessionIds.length === 0) return toImportResult(outcome.asCommitted, origin);
  return loadImportResult(job.importId, origin);
}
