import type { Socket } from "node:net";
import { resolve } from "node:path";
import { drizzle } from "drizzle-orm/postgres-js";
import postgres, { type Sql } from "postgres";
import { type Database, installRuntime } from "./connection";
import { createDiskFullError, isFullDiskMessage, isNearlyFull } from "./disk-space";
import { type EmbeddedPostgres, startEmbedded } from "./embedded";
import { migrateDatabase } from "./migrate";
import { createServerClient } from "./server-client";
import { COMMON_DRIVER_OPTIONS } from "./server-pool";
import { TIMED_OUT } from "./statement-watch";
import { explainUnescapedPassword } from "./url-fault";

export interface DatabaseSettings {
  /** The folder of the embedded database, which is used if there is no `url`. */
  dataDir: string;
  url?: string;
}

export interface OpenDatabase {
  database: Database;
  embedded: boolean;
  /** The data folder or the server's address, for messages. Holds no password. */
  location: string;
  /**
   * Whether the embedded database's disk is down to the reserve that uploads must leave free. Always false on a Postgres server.
   */
  isNearlyFull(): boolean;
  /** Throws ENOSPC if the disk is nearly full. Call it before each transaction of an upload, never inside a transaction. */
  requireRoom(): Promise<void>;
  close(): Promise<void>;
}

/** The driver must keep to one connection: behind pglite-socket, a second connection gets wrong answers with no error. */
function createEmbeddedClient({ connect }: EmbeddedPostgres): Sql {
  return postgres({
    ...COMMON_DRIVER_OPTIONS,
    // The driver's type for a socket does not fit the overloads of Node's own.
    socket: connect as () => Promise<Socket & postgres.SocketLike>,
    // Reconnect at once. An attempt costs nothing, and a backoff would last longer than the restart of the embedded database.
    backoff: 0,
    database: "postgres",
    username: "postgres",
    ssl: false,
    max: 1,
    fetch_types: false,
    max_lifetime: null,
    idle_timeout: 0,
  });
}

/** The driver's or Postgres's own message, without the query that Drizzle wraps around it. */
function describeRootCause(error: unknown): string {
  const { cause, message, code } = error as NodeJS.ErrnoException;
  return cause && code !== TIMED_OUT ? describeRootCause(cause) : message || String(code);
}

/**
 * Connects, migrates, and makes `database()` work in this process. Whatever it throws has a one-line message for the operator.
 */
export async function openDatabase({ dataDir, url }: DatabaseSettings): Promise<OpenDatabase> {
  const embedded = url ? null : await startEmbedded(resolve(dataDir));
  const client = embedded ? createEmbeddedClient(embedded) : createServerClient(url ?? "");
  const { host, port, database: name } = client.options;
  const location = embedded ? resolve(dataDir) : `${host[0]}:${port[0]}/${name}`;
  const close = async (): Promise<void> => {
    await client.end({ timeout: 5 });
    await embedded?.stop();
  };

  const database = drizzle(client);
  let isConnected = false;
  try {
    const [settings] = await client.unsafe("show server_encoding");
    isConnected = true;
    if (!["UTF8", "SQL_ASCII"].includes(settings?.server_encoding)) throw new Error("Its encoding must be UTF8.");
    installRuntime({ database });
    await migrateDatabase(database);
  } catch (error) {
    await close();
    const reason = describeRootCause(error);
    if (embedded && isFullDiskMessage(reason)) throw createDiskFullError(location);
    const cutPassword = url && !isConnected ? explainUnescapedPassword(url) : null;
    throw new Error(cutPassword ?? `Cannot use the database at ${location}: ${reason}`);
  }
  const isDiskNearlyFull = (): boolean => embedded !== null && isNearlyFull(location);
  const requireRoom = async (): Promise<void> => {
    if (!isDiskNearlyFull()) return;
    // A checkpoint frees the space of the write-ahead log. The upload still fails, since discarding its rows needs that space.
    await client.unsafe("checkpoint");
    throw createDiskFullError(location);
  };
  return { database, embedded: embedded !== null, location, isNearlyFull: isDiskNearlyFull, requireRoom, close };
}
