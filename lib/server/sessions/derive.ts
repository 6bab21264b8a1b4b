import { setTimeout as sleep } from "node:timers/promises";
import { desc, gt, isNull, lt, or, type SQL } from "drizzle-orm";
import { splitIntoBatches } from "@/db/bulk";
import { database } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { computeResultStamp } from "@/lib/engine";
import { createBatcher } from "../batcher";
import { describeFailure, isRetryable } from "../errors";
import { getRuntime, getServerModels, runTask } from "../runtime";
import { recordFailure } from "./analysis-failure";
import { claimSessions, findPendingSessions, IS_STALE_AND_UNCLAIMED, IS_UNCLAIMED, type PendingSession } from "./claims";
import { markPending, saveSummaries } from "./summaries";

/**
 * Schedules the analysis of stored sessions. To *derive* a session is to analyse it in a worker thread and save its summary (its
 * status, causes and costs), which the list and the overview read. A session without a current summary is *pending*.
 *
 * - An upload that creates sessions derives them before it is answered (`deriveNow`).
 * - A session that only grew waits for a background *pass* over all pending sessions. A pass starts a second after the last
 *   upload (`deriveSoon`), or when the sweep or a page asks for one (`catchUp`).
 * - A pass ends with the sessions whose summary is *stale*, because their neighbours have changed (../neighbours/starts.ts).
 *
 * The invariant: after `catchUp`, a session's status is either null or that of its present requests under the present engine.
 */

/** The analysis thread runs one task at a time, so this bounds how long a page's query waits behind a batch. */
const REQUESTS_PER_BATCH = 300;
/** The fixed cost of analysing a session, expressed in requests. */
const SESSION_OVERHEAD = 5;
const SESSIONS_PER_CLAIM = 60;
const DEBOUNCE_MS = 1000;
/** How long a page and an upload wait for analysis. After that they answer with the sessions still pending. */
const PAGE_WAIT_MS = 1000;
const UPLOAD_WAIT_MS = 20_000;
/** About how often the sweep calls `catchUp`. */
const SWEEP_MS = 15_000;
/** A timer can fire slightly before the database's clock says that a retry is due. */
const RETRY_MARGIN_MS = 50;

async function scheduleRetry(batch: PendingSession[], error: unknown): Promise<void> {
  for (const waitMs of await recordFailure(pluck(batch, "id"), error)) {
    // A longer wait is left to the sweep, so that many failing sessions do not each keep a timer.
    if (waitMs < SWEEP_MS) setTimeout(queuePass, waitMs + RETRY_MARGIN_MS).unref();
  }
}

/** After a failure each session of the batch is retried alone, so that one session cannot fail the others. */
async function deriveBatch(batch: PendingSession[]): Promise<void> {
  try {
    const summaries = await runTask("summariseSessions", pluck(batch, "id"));
    await saveSummaries(summaries, computeResultStamp(getServerModels()));
  } catch (error) {
    if (isRetryable(error)) {
      // If the database is still unreachable, the failure goes unrecorded and the claims expire instead.
      await scheduleRetry(batch, error).catch(() => {});
      throw error;
    }
    if (batch.length > 1) {
      for (const session of batch) await deriveBatch([session]);
      return;
    }
    console.error(`Session ${batch[0]?.id} could not be analysed, and will be tried again: ${describeFailure(error)}`);
    await scheduleRetry(batch, error);
  }
}

/** A session that has failed before goes last and alone. */
async function deriveInBatches(pending: PendingSession[]): Promise<void> {
  const untried = pending.filter(({ failedAttempts }) => failedAttempts === 0);
  for (const batch of splitIntoBatches(untried, REQUESTS_PER_BATCH, ({ size }) => size + SESSION_OVERHEAD))
    await deriveBatch(batch);
  for (const session of pending) if (session.failedAttempts > 0) await deriveBatch([session]);
}

/**
 * Derives the sessions that are due as it starts, and returns their number. Later ones wait for the next pass, so a pass ends
 * under any traffic.
 */
async function deriveDue(isDue: SQL): Promise<number> {
  const due = await database()
    .select({ id: sessions.id })
    .from(sessions)
    .where(isDue)
    .orderBy(sessions.failedAttempts, desc(sessions.activeAt));
  for (const ids of splitIntoBatches(pluck(due, "id"), SESSIONS_PER_CLAIM))
    await deriveInBatches(await claimSessions(ids, isDue));
  return due.length;
}

async function runPass(): Promise<void> {
  await deriveDue(IS_UNCLAIMED);
  const staleCount = await deriveDue(IS_STALE_AND_UNCLAIMED);
  // A pass takes only some of a large backlog of stale sessions.
  if (staleCount > SESSIONS_PER_CLAIM) void queuePass();
}

function logFailure(error: unknown): void {
  if (!isRetryable(error)) console.error(`Sessions could not be analysed: ${describeFailure(error)}`);
}

/**
 * Resolves at the end of a pass that starts after this call, and so covers everything that is pending now. Passes run one at a
 * time, and all calls during one pass share the next.
 */
function queuePass(): Promise<void> {
  const passes = getRuntime().analysisPasses;
  passes.queued ??= Promise.resolve(passes.running).then(() => {
    passes.queued = undefined;
    passes.running = runPass().catch(logFailure);
    return passes.running;
  });
  return passes.queued;
}

async function waitAtMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

/** Makes the sessions pending whose summaries come from another engine version or model table. */
async function expireOutdated(): Promise<void> {
  const stamp = computeResultStamp(getServerModels());
  // An index answers `<` and `>` at once, where `<>` would read every row.
  const isOutdated = or(lt(sessions.derivedVersion, stamp), gt(sessions.derivedVersion, stamp));
  const outdated = await database().select({ id: sessions.id }).from(sessions).where(isOutdated);
  for (const batch of splitIntoBatches(outdated, 2000)) await withExclusiveStoreLock((tx) => markPending(tx, pluck(batch, "id")));
}

async function hasSession(condition: SQL): Promise<boolean> {
  return (await database().select({ id: sessions.id }).from(sessions).where(condition).limit(1)).length > 0;
}

/** Call it before reading summaries. It expires outdated ones, and gives the pending sessions up to a second to be derived. */
export async function catchUp(): Promise<void> {
  await expireOutdated();
  // A claimed session counts too: if it grew while a pass held it, that pass drops its summary, and only the next one makes it.
  const hasWork = (await hasSession(isNull(sessions.status))) || (await hasSession(IS_STALE_AND_UNCLAIMED));
  await waitAtMost(PAGE_WAIT_MS, hasWork ? queuePass() : getRuntime().analysisPasses.running);
}

async function deriveClaimed(sessionIds: string[]): Promise<void> {
  for (const ids of splitIntoBatches(sessionIds, SESSIONS_PER_CLAIM)) await deriveInBatches(await findPendingSessions(ids));
}

/** For traffic in which every call creates a session: the new sessions of concurrent uploads are derived together. */
const deriveWithOtherUploads = createBatcher<string[], void>({
  async processBatch(idsOfUploads) {
    await deriveClaimed(idsOfUploads.flat());
    return idsOfUploads.map(() => undefined);
  },
  failsWholeBatch: () => true,
});

/** Derives sessions that this server has just created, and so has claimed. It never throws: on failure they stay pending. */
export async function deriveNow(sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  // An upload of many sessions stays out of the shared batches, where it would hold up live calls.
  const derive = sessionIds.length > SESSIONS_PER_CLAIM ? deriveClaimed : deriveWithOtherUploads;
  await waitAtMost(UPLOAD_WAIT_MS, derive(sessionIds).catch(logFailure));
}

/** Queues a pass once uploads pause, so that a log which arrives line by line is not analysed after every line. */
export function deriveSoon(): void {
  const passes = getRuntime().analysisPasses;
  clearTimeout(passes.debounce);
  passes.debounce = setTimeout(queuePass, DEBOUNCE_MS).unref();
}
