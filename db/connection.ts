import { drizzle, type PostgresJsDatabase } from "drizzle-orm/postgres-js";
import type { Sql } from "postgres";

/** Of the client use only `unsafe` and `begin`: on a server and in a worker thread it is our own, and has no more. */
export type Database = PostgresJsDatabase & { $client: Sql };
export type Tx = Parameters<Parameters<Database["transaction"]>[0]>[0];
/** For a function that works both inside a transaction and outside one. */
export type Queryable = Database | Tx;

/** Next gives pages and routes their own copies of this module, and the embedded database takes one connection in all. */
const shared = globalThis as { prefixscopeDatabase?: Database };

export function setDatabaseClient(client: Sql): void {
  shared.prefixscopeDatabase = drizzle(client);
}

/** Inside a transaction use its `tx`: on the embedded database this would wait for the transaction, and so for ever. */
export function database(): Database {
  if (!shared.prefixscopeDatabase) throw new Error("The database is not open. Start the server with `prefixscope serve`.");
  return shared.prefixscopeDatabase;
}
