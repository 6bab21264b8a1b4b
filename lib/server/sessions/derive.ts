import { setTimeout as sleep } from "node:timers/promises";
import { and, desc, eq, gt, isNull, lt, not, or, type SQL } from "drizzle-orm";
import { anyOf, batches } from "@/db/bulk";
import { database } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { resultStamp } from "@/lib/engine";
import { pluck } from "@/lib/model/maps";
import { describeFailure, isConnectionLost } from "../errors";
import { serverModels } from "../models";
import { runTask } from "../workers/tasks";
import { type Derived, markPending, saveSummaries } from "./summaries";

/** Keeps the summaries that lists and the overview read in step with the stored requests and with this engine. */

/** A page's own query waits behind at most one batch. */
const BATCH_REQUESTS = 300;
const SESSION_WEIGHT = 5;
const SETTLE_MS = 1000;
const PAGE_WAIT_MS = 1000;
const UPLOAD_WAIT_MS = 20_000;

interface Background {
  running?: Promise<void>;
  queued?: Promise<void>;
  timer?: NodeJS.Timeout;
  /** Sessions whose upload is analysing them and has not answered yet. No page waits for those. */
  unannounced: Set<string>;
}

/** One for the process, though each of Next's bundles has its own copy of this module. */
const shared = globalThis as { prefixscopeDeriving?: Background };
shared.prefixscopeDeriving ??= { unannounced: new Set() };
const background = shared.prefixscopeDeriving;

/** A session that the engine fails on is stored as unknown, so that it neither holds up the others nor is tried for ever. */
async function deriveBatch(batch: Omit<Derived, "summary">[]): Promise<void> {
  try {
    await saveSummaries(await runTask("summariseSessions", pluck(batch, "id")));
  } catch (error) {
    if (isConnectionLost(error)) throw error;
    if (batch.length > 1) {
      for (const session of batch) await deriveBatch([session]);
      return;
    }
    console.error(`Session ${batch[0]?.id} could not be analysed: ${describeFailure(error)}`);
    await saveSummaries(batch.map((session) => ({ ...session, summary: null })));
  }
}

async function derivePending(which: SQL): Promise<void> {
  const { id, revision, updatedAt } = sessions;
  const pending = await database()
    .select({ id, revision, updatedAt, size: database().$count(sessionRequests, eq(sessionRequests.sessionId, id)) })
    .from(sessions)
    .where(and(isNull(sessions.status), which))
    .orderBy(desc(sessions.activeAt));
  for (const batch of batches(pending, BATCH_REQUESTS, ({ size }) => size + SESSION_WEIGHT)) await deriveBatch(batch);
}

const announced = (): SQL => not(anyOf(sessions.id, [...background.unannounced]));

function report(error: unknown): void {
  if (!isConnectionLost(error)) console.error(`Sessions could not be analysed: ${describeFailure(error)}`);
}

/** Passes run one after another. This gives one that starts after the call, and so covers all that is pending now. */
function nextPass(): Promise<void> {
  background.queued ??= Promise.resolve(background.running).then(() => {
    background.queued = undefined;
    background.running = derivePending(announced()).catch(report);
    return background.running;
  });
  return background.queued;
}

async function waitAtMost(ms: number, work: Promise<void>): Promise<void> {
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
  const [pending] = await database()
    .select({ id: sessions.id })
    .from(sessions)
    .where(and(isNull(sessions.status), announced()))
    .limit(1);
  if (pending) await waitAtMost(PAGE_WAIT_MS, nextPass());
}

export async function deriveNow(sessionIds: string[]): Promise<void> {
  if (sessionIds.length === 0) return;
  for (const id of sessionIds) background.unannounced.add(id);
  const derived = derivePending(anyOf(sessions.id, sessionIds)).catch(report);
  await waitAtMost(
    UPLOAD_WAIT_MS,
    derived.finally(() => {
      for (const id of sessionIds) background.unannounced.delete(id);
    }),
  );
}

/** Waits for a lull, so that a log which arrives line by line is not analysed after each. */
export function deriveSoon(): void {
  clearTimeout(background.timer);
  background.timer = setTimeout(nextPass, SETTLE_MS).unref();
}
