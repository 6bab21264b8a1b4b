import type { PendingQuery, Row, RowList, Sql } from "postgres";
import { cancelStatement } from "./cancel-statement";
import type { ServerPool } from "./server-pool";

/**
 * A timeout for database statements that counts from the last sign of life.
 *
 * Problem: no statement may wait for ever, yet a migration or a large deletion can take an hour and is silent meanwhile.
 * Postgres's own `statement_timeout` cannot tell slow from stuck. So while a transaction's statement waits, a spare connection
 * asks Postgres whether that transaction is being worked on.
 *
 * Example: a DELETE that runs for ten minutes is being worked on, and is left alone. A statement that a frozen pooler never
 * passed on is not, and nor is one that waits for a lock which somebody left open in psql. Both are cancelled.
 *
 * Invariant: a statement that shows no sign of life for the timeout is cancelled, and its caller gets a retryable error, even if
 * Postgres then reports success. A transaction with work to lose gets three timeouts.
 */

/**
 * Identifies a transaction on the Postgres server. It comes from a query, since a pooler hides the connection's real process id.
 */
export interface Backend {
  pid: number;
  /** When the transaction began, in seconds since 1970, to the microsecond. */
  began: string;
}

export interface Watch {
  /** Without a backend there is nothing to ask about, and the timeout counts from the statement's start. */
  backend?: Backend;
  /** The statement is not the first of its transaction, and gets a longer timeout. */
  hasWorkToLose?: boolean;
}

const CHECKS_PER_TIMEOUT = 3;
/**
 * The longer timeout, as a multiple. New transactions that wait for a lock can use up all of a pooler's connections. They must
 * give up before the lock's holder does, so that the holder gets a connection on which to show that it is alive.
 */
const TIMEOUTS_WITH_WORK_TO_LOSE = 3;

/**
 * Whether the transaction is running, or waits for a lock held by one of Prefixscope's that is. A holder that is between two
 * statements counts as running for two minutes, the limit that `locks.ts` sets. The role is reset first, because a role that the
 * connection switched to cannot see these columns.
 */
async function isAlive(pool: ServerPool, { pid, began }: Backend): Promise<boolean> {
  const { spare } = pool;
  const question = spare.unsafe<Row[]>(`
    set local role none;
    with recursive chain as (
      select pid from pg_stat_activity where pid = ${pid} and coalesce(extract(epoch from xact_start) = ${began}, true)
      union select unnest(pg_blocking_pids(pid)) from chain)
    select from chain join pg_stat_activity using (pid)
    where state is not null and (pid = ${pid} or application_name = current_setting('application_name')) and case wait_event_type
      when 'Lock' then false
      when 'Client' then pid <> ${pid} and state_change > now() - interval '2 minutes'
      else wait_event is distinct from 'SyncRep' end`);
  const [, alive] = await watchStatement(pool, spare, question, { hasWorkToLose: true });
  return Boolean(alive?.length);
}

/** The code of a timeout. It is treated like a lost connection: the work is not at fault, and can be retried. */
export const TIMED_OUT = "CONNECTION_TIMED_OUT";

function createTimeoutError(cause: unknown): Error {
  return Object.assign(new Error("The database did not answer in time."), { code: TIMED_OUT, cause });
}

/** Gives the driver's own timeout, when no connection of the pool comes free, the same code as ours. */
export function rethrowQueueTimeout(error: unknown): never {
  throw Object(error).code === "QUEUE_TIMEOUT" ? createTimeoutError(error) : error;
}

/**
 * Runs the statement, and cancels it after a timeout with no sign of life. The driver closes a connection that ignores the
 * cancel.
 */
export async function watchStatement(
  pool: ServerPool,
  source: Sql,
  statement: PendingQuery<Row[]>,
  { backend, hasWorkToLose }: Watch,
): Promise<RowList<Row[]>> {
  const limit = CHECKS_PER_TIMEOUT * (hasWorkToLose ? TIMEOUTS_WITH_WORK_TO_LOSE : 1);
  // Counts timer ticks and not seconds. If this thread was busy for a while, the answer may have arrived and be waiting unread.
  let silentChecks = 0;
  let isAsking = false;
  let cancelled = false;

  async function check(): Promise<void> {
    silentChecks++;
    if (silentChecks >= limit) {
      cancelled = true;
      clearInterval(timer);
      await cancelStatement(statement, source);
    } else if (backend && !isAsking) {
      isAsking = true;
      if (await isAlive(pool, backend).catch(() => false)) silentChecks = -1;
      isAsking = false;
    }
  }

  const timer = setInterval(() => check().catch(() => {}), (1000 * pool.timeoutSeconds) / CHECKS_PER_TIMEOUT);
  let rows: RowList<Row[]>;
  try {
    rows = await statement;
  } catch (error) {
    throw cancelled ? createTimeoutError(error) : rethrowQueueTimeout(error);
  } finally {
    clearInterval(timer);
  }
  // A COMMIT that is cancelled while it waits for a standby reports success, though the standby lacks it.
  if (cancelled) throw createTimeoutError(undefined);
  return rows;
}
