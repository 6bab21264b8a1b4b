import { setTimeout as sleep } from "node:timers/promises";
import { desc, gt, lt, or } from "drizzle-orm";
import { batches } from "@/db/bulk";
import { database } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { resultStamp } from "@/lib/engine";
import { gathered } from "../batcher";
import { describeFailure, isConnectionLost } from "../errors";
import { serverModels } from "../models";
import { runTask } from "../workers/tasks";
import { recordFailure } from "./analysis-failure";
import { claim, IS_UNCLAIMED, type Pending, pendingAmong } from "./claims";
import { markPending, saveSummaries } from "./summaries";

/** Keeps the summaries that lists and the overview read in step with the stored requests and with this engine. */

/** A page's own query waits behind at most one batch. */
const BATCH_REQUESTS = 300;
const SESSION_WEIGHT = 5;
const CLAIMED_SESSIONS = 60;
const SETTLE_MS = 1000;
const PAGE_WAIT_MS = 1000;
const UPLOAD_WAIT_MS = 20_000;
/** About how often the sweep calls `catchUp`. */
const SWEEP_MS = 15_000;
/** A timer can fire a little before the database's clock has come as far. */
const RETRY_MARGIN_MS = 50;

interface Background {
  running?: Promise<void>;
  queued?: Promise<void>;
  timer?: NodeJS.Timeout;
}

/** One for the process, though each of Next's bundles has its own copy of this module. */
const shared = globalThis as { prefixscopeDeriving?: Background };
shared.prefixscopeDeriving ??= {};
const background = shared.prefixscopeDeriving;

async function retryLater(batch: Pending[], error: unknown): Promise<void> {
  for (const waitMs of await recordFailure(pluck(batch, "id"), error)) {
    // A longer wait is left to the sweep, so that many failing sessions do not each keep a timer.
    if (waitMs < SWEEP_MS) setTimeout(nextPass, waitMs + RETRY_MARGIN_MS).unref();
  }
}

/** After a failure each session of the batch is tried alone, so that one session cannot fail the others. */
async function deriveBatch(batch: Pending[]): Promise<void> {
  try {
    await saveSummaries(await runTask("summariseSessions", pluck(batch, "id")));
  } catch (error) {
    if (isConnectionLost(error)) {
      // If the database is still away, the claims run out instead.
      await retryLater(batch, error).catch(() => {});
      throw error;
    }
    if (batch.length > 1) {
      for (const session of batch) await deriveBatch([session]);
      return;
    }
    console.error(`Session ${batch[0]?.id} could not be analysed, and will be tried again: ${describeFailure(error)}`);
    await retryLater(batch, error);
  }
}

/** A session that has failed before goes last and alone. */
async function deriveAll(pending: Pending[]): Promise<void> {
  const untried = pending.filter(({ failedAttempts }) => failedAttempts === 0);
  for (const batch of batches(untried, BATCH_REQUESTS, ({ size }) => size + SESSION_WEIGHT)) await deriveBatch(batch);
  for (const session of pending) if (session.failedAttempts > 0) await deriveBatch([session]);
}

/** A session that grows meanwhile waits for the next pass, so that a pass ends. */
async function deriveUnclaimed(): Promise<void> {
  const waiting = await database()
    .select({ id: sessions.id })
    .from(sessions)
    .where(IS_UNCLAIMED)
    .orderBy(sessions.failedAttempts, desc(sessions.activeAt));
  for (const ids of batches(pluck(waiting, "id"), CLAIMED_SESSIONS)) await deriveAll(await claim(ids));
}

function report(error: unknown): void {
  if (!isConnectionLost(error)) console.error(`Sessions could not be analysed: ${describeFailure(error)}`);
}

/** Passes run one after another. This gives one that starts after the call, and so covers all that is pending now. */
function nextPass(): Promise<void> {
  background.queued ??= Promise.resolve(background.running).then(() => {
    background.queued = undefined;
    background.running = deriveUnclaimed().catch(report);
    return background.running;
  });
  return background.queued;
}

async function waitAtMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

/** Two comparisons, which an index answers at once where `<>` would read every row. */
async function expireOutdated(): Promise<void> {
  const version = resultStamp(serverModels());
  const outdated = await database()
    .select({ id: sessions.id })
    .from(sessions)
    .where(or(lt(sessions.derivedVersion, version), gt(sessions.derivedVersion, version)));
  for (const batch of batches(outdated, 2000)) await withStoreLock((tx) => markPending(tx, pluck(batch, "id")));
}

/** Call it before reading summaries. After it, each status is current or null. */
export async function catchUp(): Promise<void> {
  await expireOutdated();
  const [pending] = await database().select({ id: sessions.id }).from(sessions).where(IS_UNCLAIMED).limit(1);
  await waitAtMost(PAGE_WAIT_MS, pending ? nextPass() : background.running);
}

async function deriveClaimed(sessionIds: string[]): Promise<void> {
  for (const ids of batches(sessionIds, CLAIMED_SESSIONS)) await deriveAll(await pendingAmong(ids));
}

/** Where every call begins a session, those that arrive together are analysed together. */
const deriveWithOthers = gathered<string[], unknown>({
  work: (group) => deriveClaimed(group.flat()).then(() => group),
  failsAll: () => true,
});

/** For sessions that this server has just begun, and so has claimed. */
export async function deriveNow(sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  const derive = sessionIds.length > CLAIMED_SESSIONS ? deriveClaimed : deriveWithOthers;
  await waitAtMost(UPLOAD_WAIT_MS, derive(sessionIds).catch(report));
}

/** Waits for a lull, so that a log which arrives line by line is not analysed after each. */
export function deriveSoon(): void {
  clearTimeout(background.timer);
  background.timer = setTimeout(nextPass, SETTLE_MS).unref();
}
