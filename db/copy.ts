import { DrizzleQueryError, sql } from "drizzle-orm";
import type { Database, Tx } from "./connection";
import { openDatabase } from "./open";

const ROWS_PER_FETCH = 200;

/** Lists the tables so that each comes after the tables that its foreign keys refer to. */
async function listTablesInOrder(db: Tx): Promise<string[]> {
  const rows = await db.execute<{ name: string }>(sql`
    with recursive tables as (
      select oid, relname::text as name, 0 as depth from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace
      union
      select conrelid, conrelid::regclass::text, depth + 1
      from tables join pg_constraint on contype = 'f' and confrelid = tables.oid and conrelid <> confrelid
    )
    select name from tables group by name order by max(depth), name`);
  return rows.map(({ name }) => name);
}

async function copyTable(name: string, from: Tx, to: Tx): Promise<void> {
  const table = sql.identifier(name);
  await from.execute(sql`declare copied cursor for select row_to_json(source)::text as json from ${table} source`);
  for (;;) {
    const rows = await from.execute<{ json: string }>(`fetch ${ROWS_PER_FETCH} from copied`);
    if (rows.length === 0) break;
    await to.execute(sql`insert into ${table} overriding system value
      select * from json_populate_recordset(null::${table}, ${`[${rows.map(({ json }) => json)}]`}::text::json)`);
  }
  await from.execute("close copied");
  // The rows kept their ids, so each identity column must go on from the highest.
  const counters = await to.execute<{ counter: string }>(
    sql`select attname as counter from pg_attribute where attrelid = ${name}::text::regclass and attidentity <> ''`,
  );
  for (const { counter } of counters) {
    await to.execute(
      sql`select setval(pg_get_serial_sequence(${name}, ${counter}), max(${sql.identifier(counter)})) from ${table}`,
    );
  }
}

function copyAll(source: Database, target: Database): Promise<void> {
  return source.transaction((from) =>
    target.transaction(async (to) => {
      const tables = await listTablesInOrder(from);
      for (const name of tables) {
        const [row] = await to.execute(sql`select 1 from ${sql.identifier(name)} limit 1`);
        if (row) throw new Error(`The database at DATABASE_URL is not empty: ${name} has rows. Copy into a new database.`);
      }
      for (const name of tables) await copyTable(name, from, to);
    }),
  );
}

/** Drizzle's error quotes the statement's parameters, which here are prompts. Its `cause` has only Postgres's own message. */
function rethrowWithoutRows(error: unknown): never {
  throw error instanceof DrizzleQueryError ? error.cause : error;
}

/** Copies the embedded database into an empty one on a server, in one transaction. Ids stay, so links and sign-ins still work. */
export async function copyToServer(dataDir: string, url: string): Promise<void> {
  const embedded = await openDatabase({ dataDir });
  try {
    const server = await openDatabase({ dataDir, url });
    await copyAll(embedded.database, server.database).catch(rethrowWithoutRows).finally(server.close);
  } finally {
    await embedded.close();
  }
}
