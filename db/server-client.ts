import type { PendingQuery, ReservedSql, Row, RowList, Sql } from "postgres";
import { lazyQueries, type Statement } from "./lazy-queries";
import { ServerPool } from "./server-pool";
import { type Backend, rethrowQueueTimeout, type Watch, watchStatement } from "./statement-watch";

/**
 * As much of the driver's interface as Drizzle uses, with every statement under `watchStatement`. Transactions are made here, as
 * the driver's own send a BEGIN and a COMMIT that nothing could cancel.
 */

type Rows = RowList<Row[]>;
type Run = (statement: Statement) => Promise<Rows>;
type Work = (tx: unknown) => Promise<unknown>;

const DEFAULT_TIMEOUT_SECONDS = 15;

/**
 * Learns the backend and begins the transaction in one round trip, so that a pooler gives both the same backend. The SELECT has
 * a transaction of its own, because a transaction that has run one can no longer choose its isolation level.
 */
const BEGIN = "begin; select pg_backend_pid() as pid, extract(epoch from now())::text as began; commit; begin";

function timeoutFromEnv(): number {
  const seconds = Number(process.env.PREFIXSCOPE_DATABASE_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0 && seconds <= 86_400) return seconds;
  throw new Error("PREFIXSCOPE_DATABASE_TIMEOUT must be a number of seconds, above 0 and up to 86400.");
}

function send(client: Sql | ReservedSql, { text, params = [], asArrays }: Statement): PendingQuery<Row[]> {
  const query = client.unsafe<Row[]>(text, params as string[]);
  return asArrays ? (query.values() as unknown as PendingQuery<Row[]>) : query;
}

/** Where the rollback fails, the driver closes the connection on its release, which rolls back too. */
async function workOrRollBack(work: Work, run: Run, depth: number): Promise<unknown> {
  try {
    return await work(transactionClient(run, depth));
  } catch (error) {
    await run({ text: depth === 0 ? "rollback" : `rollback to nested${depth}` }).catch(() => {});
    throw error;
  }
}

function transactionClient(run: Run, depth: number): object {
  async function savepoint(work: Work): Promise<unknown> {
    await run({ text: `savepoint nested${depth + 1}` });
    const result = await workOrRollBack(work, run, depth + 1);
    await run({ text: `release nested${depth + 1}` });
    return result;
  }
  // Drizzle's migrator calls `begin` inside the transaction that it is given.
  return { unsafe: lazyQueries(run), savepoint, begin: savepoint };
}

async function transact(run: (statement: Statement, watch: Watch) => Promise<Rows>, work: Work): Promise<unknown> {
  const [, identity] = await run({ text: BEGIN }, {});
  const backend: Backend = identity?.[0];
  let previous: Promise<unknown> | undefined;
  let failure: unknown;

  /** One statement at a time, so that none is timed while it only waits its turn. */
  function runInTurn(statement: Statement): Promise<Rows> {
    const watch = { backend, patient: previous !== undefined };
    const rows = Promise.resolve(previous).then(() => run(statement, watch));
    previous = rows.catch((error: unknown) => {
      failure ??= error;
    });
    return rows;
  }

  const result = await workOrRollBack(work, runInTurn, 0);
  const { command } = await runInTurn({ text: "commit" });
  // Postgres answers ROLLBACK after an error that `work` swallowed.
  if (command !== "COMMIT") throw failure;
  return result;
}

export function serverClient(url: string, { max }: { max?: number } = {}): Sql {
  const pool = new ServerPool(url, max, timeoutFromEnv());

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
    unsafe: lazyQueries((statement) => pool.connect((source) => run(source, source, statement, {}))),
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
