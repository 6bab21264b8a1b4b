import type { PostgresJsDatabase } from "drizzle-orm/postgres-js";
import type { Sql } from "postgres";

/**
 * Of `$client`, use only `unsafe` and `begin`. On a Postgres server and in a worker thread the client is a stand-in for the
 * driver's, and implements nothing else.
 */
export type Database = PostgresJsDatabase & { $client: Sql };
export type Tx = Parameters<Parameters<Database["transaction"]>[0]>[0];
/** For a function that works both inside a transaction and outside any. */
export type Queryable = Database | Tx;

/** What every process with an open database has. A server has more: see `ServerRuntime` in lib/server/runtime.ts. */
export interface DatabaseRuntime {
  database: Database;
}

/**
 * The project's only global variable. Next gives each of its bundles a separate copy of every module, so a module-level
 * variable that the launcher sets would be empty in pages and routes.
 */
const slot = globalThis as { prefixscopeRuntime?: DatabaseRuntime };

export function installRuntime(runtime: DatabaseRuntime): void {
  slot.prefixscopeRuntime = runtime;
}

export function getInstalledRuntime(): DatabaseRuntime {
  if (!slot.prefixscopeRuntime) throw new Error("The database is not open. Start the server with `prefixscope serve`.");
  return slot.prefixscopeRuntime;
}

/**
 * The main thread's database. A worker thread has none: its tasks get a database as an argument.
 *
 * Inside a transaction, use the transaction's `tx` instead. The embedded database has a single connection, so a query through
 * `database()` would wait for ever for the transaction to end.
 */
export function database(): Database {
  return getInstalledRuntime().database;
}
