import { sql } from "drizzle-orm";
import { database } from "@/db/connection";
import type { OpenDatabase } from "@/db/open";
import { sweepAlerts } from "./alerts/sweep";
import { describeFailure, isDiskFull, isRetryable } from "./errors";
import { discardAbandonedImports } from "./imports/progress";
import { logDiskFull, runTask } from "./runtime";
import { catchUp } from "./sessions/derive";
import { applyRetention, readRetentionDays } from "./sessions/retention";
import { sweepAccess } from "./team/sweep";
import { trimNotices } from "./traces/notices";
import { forgetOldCalls } from "./traces/traced-calls";

/** A periodic background job. */
interface Chore {
  name: string;
  everyMs: number;
  run(): Promise<unknown>;
}

const MINUTE = 60_000;

/**
 * PGlite has no autovacuum and no checkpointer. Without this chore its files would only grow, and so would the time to recover
 * from a crash. It runs every five minutes if anything was written, and sooner on a nearly full disk, to reclaim the space that
 * a refused upload took.
 */
function createVacuumChore({ isNearlyFull }: OpenDatabase): Chore {
  async function readWalPosition(): Promise<unknown> {
    const [row] = await database().execute(sql`select pg_current_wal_insert_lsn() as lsn`);
    return row?.lsn;
  }
  let vacuumedWalPosition: unknown;
  let dueAt = 0;
  return {
    name: "Vacuuming",
    everyMs: MINUTE / 6,
    async run(): Promise<void> {
      if (performance.now() < dueAt && !isNearlyFull()) return;
      dueAt = performance.now() + 5 * MINUTE;
      if ((await readWalPosition()) === vacuumedWalPosition) return;
      const tables = await database().execute<{ name: string }>(
        sql`select tablename as name from pg_tables where schemaname = 'public'`,
      );
      // One table at a time, so that pages get their turn on the single connection.
      for (const { name } of tables) await database().execute(sql`vacuum analyze ${sql.identifier(name)}`);
      await database().execute(sql`checkpoint`);
      vacuumedWalPosition = await readWalPosition();
    },
  };
}

/** Runs often so that each run deletes little, since uploads wait while it holds the store lock. */
function createRetentionChore(days: number): Chore {
  return { name: "Applying retention", everyMs: MINUTE / 6, run: () => applyRetention(days) };
}

/**
 * Runs each chore at once, and again `everyMs` after it ends. Every server does so, and a chore must be safe to run on several
 * at the same time. Returns a function that stops the chores.
 */
export function startSweeps(db: OpenDatabase): () => void {
  const days = readRetentionDays();
  const chores: Chore[] = [
    { name: "Analysing sessions", everyMs: MINUTE / 4, run: catchUp },
    { name: "Forgetting deleted sessions", everyMs: MINUTE / 6, run: () => runTask("forgetDeleted", null) },
    { name: "Removing abandoned imports", everyMs: MINUTE, run: discardAbandonedImports },
    { name: "Sending alerts", everyMs: MINUTE / 12, run: sweepAlerts },
    { name: "Removing expired sign-ins and links", everyMs: 10 * MINUTE, run: sweepAccess },
    { name: "Removing old notices about traces", everyMs: 10 * MINUTE, run: trimNotices },
    { name: "Forgetting the places of old calls", everyMs: 10 * MINUTE, run: forgetOldCalls },
    ...(days === null ? [] : [createRetentionChore(days)]),
    ...(db.embedded ? [createVacuumChore(db)] : []),
  ];
  let isStopped = false;
  const repeat = async (chore: Chore): Promise<void> => {
    if (isStopped) return;
    await chore.run().catch((error: unknown) => {
      if (isStopped) return;
      if (isDiskFull(error)) logDiskFull();
      else if (!isRetryable(error)) console.error(`${chore.name} failed: ${describeFailure(error)}`);
    });
    setTimeout(repeat, chore.everyMs, chore).unref();
  };
  for (const chore of chores) void repeat(chore);
  return () => {
    isStopped = true;
  };
}
