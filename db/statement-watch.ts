import type { PendingQuery, Row, RowList, Sql } from "postgres";
import { cancelStatement } from "./cancel-statement";
import type { ServerPool } from "./server-pool";

/**
 * No statement may wait for ever, yet a migration or a large deletion may take an hour, and both are silent meanwhile. So the
 * timeout counts from the last sign of life: while a transaction's statement waits, a spare connection asks Postgres whether that
 * transaction is being worked on. A DELETE that runs for ten minutes is; a statement that a frozen pooler never passed on, or that
 * waits for a lock which somebody left open in psql, is not. Postgres's own `statement_timeout` could tell none of these apart.
 */

/** Names a transaction on the Postgres server. A pooler hides the process id that the connection reports. */
export interface Backend {
  pid: number;
  /** Seconds since 1970, to the microsecond. */
  began: string;
}

export interface Watch {
  /** Without a backend nothing can be asked, and the timeout counts from the start. */
  backend?: Backend;
  /** The transaction has work to lose. */
  patient?: boolean;
}

const CHECKS_PER_TIMEOUT = 3;
/** Transactions that wait for a lock can take all of a pooler's connections. They must give up first, so that its holder can ask. */
const PATIENT_TIMEOUTS = 3;

/**
 * Whether the transaction is running, or waits behind one of Prefixscope's that is. A holder may also be computing between two
 * statements, for as long as db/locks.ts lets it. A role that the connection switched to could not see these columns.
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
  const [, alive] = await watchStatement(pool, spare, question, { patient: true });
  return Boolean(alive?.length);
}

/** Counts as a lost connection: the work is not at fault, and can be tried again. */
export const TIMED_OUT = "CONNECTION_TIMED_OUT";

function timedOut(cause: unknown): Error {
  return Object.assign(new Error("The database did not answer in time."), { code: TIMED_OUT, cause });
}

/** For a step that the driver ends itself, when no connection comes free. */
export function rethrowQueueTimeout(error: unknown): never {
  throw Object(error).code === "QUEUE_TIMEOUT" ? timedOut(error) : error;
}

/** Runs the statement, and cancels it after a timeout with no sign of life. The driver closes a connection that ignores that. */
export async function watchStatement(
  pool: ServerPool,
  source: Sql,
  statement: PendingQuery<Row[]>,
  { backend, patient }: Watch,
): Promise<RowList<Row[]>> {
  const limit = CHECKS_PER_TIMEOUT * (patient ? PATIENT_TIMEOUTS : 1);
  // Checks are counted and not seconds, since a thread that was busy has not read the answer yet.
  let silentChecks = 0;
  let asking = false;
  let cancelled = false;

  async function check(): Promise<void> {
    silentChecks++;
    if (silentChecks >= limit) {
      cancelled = true;
      clearInterval(timer);
      await cancelStatement(statement, source);
    } else if (backend && !asking) {
      asking = true;
      if (await isAlive(pool, backend).catch(() => false)) silentChecks = -1;
      asking = false;
    }
  }

  const timer = setInterval(() => check().catch(() => {}), (1000 * pool.timeoutSeconds) / CHECKS_PER_TIMEOUT);
  let rows: RowList<Row[]>;
  try {
    rows = await statement;
  } catch (error) {
    throw cancelled ? timedOut(error) : rethrowQueueTimeout(error);
  } finally {
    clearInterval(timer);
  }
  // A COMMIT that is cancelled while it waits for a standby reports success, though the standby lacks it.
  if (cancelled) throw timedOut(undefined);
  return rows;
}
