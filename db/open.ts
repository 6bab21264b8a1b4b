import type { Socket } from "node:net";
import { resolve } from "node:path";
import postgres, { type Sql } from "postgres";
import { database, setDatabaseClient } from "./connection";
import { diskFull, isNearlyFull, tellsOfFullDisk } from "./disk-space";
import { type EmbeddedPostgres, startEmbedded } from "./embedded";
import { migrateDatabase } from "./migrate";
import { serverClient } from "./server-client";
import { QUIET } from "./server-pool";
import { TIMED_OUT } from "./statement-watch";
import { cutPasswordFault } from "./url-fault";

export interface DatabaseSettings {
  /** Used only without `url`. */
  dataDir: string;
  url?: string;
}

export interface OpenDatabase {
  embedded: boolean;
  /** Where the data is, for people. Holds no password. */
  location: string;
  /** Whether the embedded database's disk is down to what uploads must leave free. A server's disk cannot be seen. */
  isNearlyFull(): boolean;
  /** Throws ENOSPC if it is. Call it before each transaction of an upload, never inside one. */
  requireRoom(): Promise<void>;
  close(): Promise<void>;
}

/** Behind pglite-socket, a second connection gets wrong answers with no error. The driver must never open one. */
function embeddedClient({ connect }: EmbeddedPostgres): Sql {
  return postgres({
    ...QUIET,
    // The driver's type for a socket does not fit the overloads of Node's own.
    socket: connect as () => Promise<Socket & postgres.SocketLike>,
    // Asking costs nothing, and a pause would outlast the outage.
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

/** The driver's or Postgres's own words, without the query that Drizzle wraps them in. */
function reasonOf(error: unknown): string {
  const { cause, message, code } = error as NodeJS.ErrnoException;
  return cause && code !== TIMED_OUT ? reasonOf(cause) : message || String(code);
}

/** Connects and migrates. Whatever it throws is one line for the operator. */
export async function openDatabase({ dataDir, url }: DatabaseSettings): Promise<OpenDatabase> {
  const embedded = url ? null : await startEmbedded(resolve(dataDir));
  const client = embedded ? embeddedClient(embedded) : serverClient(url ?? "");
  const { host, port, database: name } = client.options;
  const location = embedded ? resolve(dataDir) : `${host[0]}:${port[0]}/${name}`;
  const close = async (): Promise<void> => {
    await client.end({ timeout: 5 });
    await embedded?.stop();
  };

  let connected = false;
  try {
    const [settings] = await client.unsafe("show server_encoding");
    connected = true;
    if (!["UTF8", "SQL_ASCII"].includes(settings?.server_encoding)) throw new Error("Its encoding must be UTF8.");
    setDatabaseClient(client);
    await migrateDatabase(database());
  } catch (error) {
    await close();
    const reason = reasonOf(error);
    if (embedded && tellsOfFullDisk(reason)) throw diskFull(location);
    const cutPassword = url && !connected ? cutPasswordFault(url) : null;
    throw new Error(cutPassword ?? `Cannot use the database at ${location}: ${reason}`);
  }
  const nearlyFull = (): boolean => embedded !== null && isNearlyFull(location);
  const requireRoom = async (): Promise<void> => {
    if (!nearlyFull()) return;
    // It frees the write-ahead log's room. The upload must not have that, since taking its rows back needs as much.
    await client.unsafe("checkpoint");
    throw diskFull(location);
  };
  return { embedded: embedded !== null, location, isNearlyFull: nearlyFull, requireRoom, close };
}
