import type { PendingQuery, ReservedSql, Row, RowList, Sql } from "postgres";
import { createLazyQueries, type Statement } from "./lazy-queries";
import { ServerPool } from "./server-pool";
import { type Backend, rethrowQueueTimeout, type Watch, watchStatement } from "./statement-watch";

/**
 * The database client for a Postgres server: as much of the `postgres` driver's interface as Drizzle uses, with a timeout on
 * every statement.
 *
 * Problem: the driver's own transactions send a BEGIN and a COMMIT that nothing can cancel. So transactions are made here, from
 * plain statements on a reserved connection.
 *
 * Example: a pooler freezes just before a COMMIT. With the driver's transaction, the upload would wait for ever. Here the COMMIT
 * is cancelled after its timeout, and the upload fails with an error that can be retried.
 *
 * Invariant: every statement runs under `watchStatement`, and a transaction resolves only after Postgres has answered COMMIT.
 */

type Rows = RowList<Row[]>;
type Run = (statement: Statement) => Promise<Rows>;
type Work = (tx: unknown) => Promise<unknown>;

const DEFAULT_TIMEOUT_SECONDS = 15;

/**
 * Identifies the backend (the Postgres process) and begins the transaction in one round trip, so that a pooler sends both to the
 * same backend. The SELECT has a transaction of its own, because a transaction that has run a query can no longer set its
 * isolation level.
 */
const BEGIN = "begin; select pg_backend_pid() as pid, extract(epoch from now())::text as began; commit; begin";

function readTimeoutSeconds(): number {
  const seconds = Number(process.env.PREFIXSCOPE_DATABASE_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0 && seconds <= 86_400) return seconds;
  throw new Error("PREFIXSCOPE_DATABASE_TIMEOUT must be a number of seconds, above 0 and up to 86400.");
}

function send(client: Sql | ReservedSql, { text, params = [], asArrays }: Statement): PendingQuery<Row[]> {
  const query = client.unsafe<Row[]>(text, params as string[]);
  return asArrays ? (query.values() as unknown as PendingQuery<Row[]>) : query;
}

/**
 * `depth` is 0 for a transaction, and counts its savepoints. If the rollback fails too, the driver closes the connection, which
 * rolls back.
 */
async function workOrRollBack(work: Work, run: Run, depth: number): Promise<unknown> {
  try {
    return await work(createTransactionClient(run, depth));
  } catch (error) {
    await run({ text: depth === 0 ? "rollback" : `rollback to nested${depth}` }).catch(() => {});
    throw error;
  }
}

function createTransactionClient(run: Run, depth: number): object {
  async function savepoint(work: Work): Promise<unknown> {
    await run({ text: `savepoint nested${depth + 1}` });
    const result = await workOrRollBack(work, run, depth + 1);
    await run({ text: `release nested${depth + 1}` });
    return result;
  }
  // Drizzle's migrator calls `begin` inside the transaction that it is given.
  return { unsafe: createLazyQueries(run), savepoint, begin: savepoint };
}

async function transact(run: (statement: Statement, watch: Watch) => Promise<Rows>, work: Work): Promise<unknown> {
  const [, identity] = await run({ text: BEGIN }, {});
  const backend: Backend = identity?.[0];
  let previous: Promise<unknown> | undefined;
  let failure: unknown;

  /** Sends one statement at a time, so that a statement's timeout does not run while it waits for the one before it. */
  function runInTurn(statement: Statement): Promise<Rows> {
    const watch = { backend, hasWorkToLose: previous !== undefined };
    const rows = Promise.resolve(previous).then(() => run(statement, watch));
    previous = rows.catch((error: unknown) => {
      failure ??= error;
    });
    return rows;
  }

  const result = await workOrRollBack(work, runInTurn, 0);
  const { command } = await runInTurn({ text: "commit" });
  // Postgres answers a COMMIT with ROLLBACK if a statement failed and `work` swallowed the error.
  if (command !== "COMMIT") throw failure;
  return result;
}

export function createServerClient(url: string, { max }: { max?: number } = {}): Sql {
  const pool = new ServerPool(url, max, readTimeoutSeconds());

  function run(source: Sql, connection: Sql | ReservedSql, statement: Statement, watch: Watch): Promise<Rows> {
    return watchStatement(pool, source, send(connection, statement), watch).catch((error: unknown) => {
      pool.replaceIfSilent(source, error);
      throw error;
    });
  }

  async function reserve(source: Sql): Promise<[Sql, ReservedSql]> {
    return [source, await source.reserve().catch(rethrowQueueTimeout)];
  }

  const client = {
    options: pool.work.options,
    unsafe: createLazyQueries((statement) => pool.connect((source) => run(source, source, statement, {}))),
    async begin(work: Work): Promise<unknown> {
      const [source, connection] = await pool.connect(reserve);
      try {
        return await transact((statement, watch) => run(source, connection, statement, watch), work);
      } finally {
        connection.release();
      }
    },
    end: (options = {}) => pool.end(options),
  };
  return client as unknown as Sql;
}
