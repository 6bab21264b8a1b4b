import { resolve } from "node:path";
import postgres, { type Sql } from "postgres";
import { database, setDatabaseClient } from "./connection";
import { type EmbeddedPostgres, startEmbedded } from "./embedded";
import { migrateDatabase } from "./migrate";

export interface DatabaseSettings {
  /** Used only without `url`. */
  dataDir: string;
  url?: string;
}

export interface OpenDatabase {
  embedded: boolean;
  /** Where the data is, for people. Holds no password. */
  location: string;
  close(): Promise<void>;
}

const QUIET = { onnotice: (): void => {}, connection: { application_name: "prefixscope" } };

/** Behind pglite-socket, a second connection gets wrong answers with no error. The driver must never open one. */
function embeddedClient({ socketPath }: EmbeddedPostgres): Sql {
  return postgres({
    ...QUIET,
    path: socketPath,
    database: "postgres",
    username: "postgres",
    ssl: false,
    max: 1,
    fetch_types: false,
    max_lifetime: null,
    idle_timeout: 0,
  });
}

function serverClient(url: string): Sql {
  try {
    if (/^postgres(ql)?:\/\//.test(url)) return postgres(url, { ...QUIET, connect_timeout: 10 });
  } catch {
    // The driver's message would quote the URL, password and all.
  }
  throw new Error("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.");
}

/** The driver's or Postgres's own words, without the query that Drizzle wraps them in. */
function reasonOf(error: unknown): string {
  const { cause, message, code } = error as NodeJS.ErrnoException;
  return cause ? reasonOf(cause) : message || String(code);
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

  try {
    const [settings] = await client`show server_encoding`;
    if (!["UTF8", "SQL_ASCII"].includes(settings?.server_encoding)) throw new Error("Its encoding must be UTF8.");
    setDatabaseClient(client);
    await migrateDatabase(database());
  } catch (error) {
    await close();
    throw new Error(`Cannot use the database at ${location}: ${reasonOf(error)}`);
  }
  return { embedded: embedded !== null, location, close };
}
