import type { Sql, TransactionSql } from "postgres";
import { database } from "./connection";
import { openDatabase } from "./open";

const ROWS_PER_FETCH = 200;

/** Each table comes after those that it refers to. */
async function tablesInOrder(db: TransactionSql): Promise<string[]> {
  const rows = await db<{ name: string }[]>`
    with recursive tables as (
      select oid, relname::text as name, 0 as depth from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace
      union
      select conrelid, conrelid::regclass::text, depth + 1
      from tables join pg_constraint on contype = 'f' and confrelid = tables.oid and conrelid <> confrelid
    )
    select name from tables group by name order by max(depth), name`;
  return rows.map(({ name }) => name);
}

async function copyTable(name: string, from: TransactionSql, to: TransactionSql): Promise<void> {
  await from`declare copied cursor for select row_to_json(source)::text as json from ${from(name)} source`;
  for (;;) {
    const rows = await from.unsafe<{ json: string }[]>(`fetch ${ROWS_PER_FETCH} from copied`);
    if (rows.length === 0) break;
    await to`insert into ${to(name)} overriding system value
      select * from json_populate_recordset(null::${to(name)}, ${`[${rows.map(({ json }) => json)}]`}::text::json)`;
  }
  await from`close copied`;
  const counters = await to<{ counter: string }[]>`
    select attname as counter from pg_attribute where attrelid = ${name}::text::regclass and attidentity <> ''`;
  for (const { counter } of counters) {
    await to`select setval(pg_get_serial_sequence(${name}, ${counter}), max(${to(counter)})) from ${to(name)}`;
  }
}

function copyAll(source: Sql, target: Sql): Promise<void> {
  return source.begin((from) =>
    target.begin(async (to) => {
      const tables = await tablesInOrder(from);
      for (const name of tables) {
        const [row] = await to`select 1 from ${to(name)} limit 1`;
        if (row) throw new Error(`The database at DATABASE_URL is not empty: ${name} has rows. Copy into a new database.`);
      }
      for (const name of tables) await copyTable(name, from, to);
    }),
  );
}

/** Copies the embedded database into an empty one on a server, all or nothing. Ids stay, and so do links and sign-ins. */
export async function copyToServer(dataDir: string, url: string): Promise<void> {
  const embedded = await openDatabase({ dataDir });
  const source = database().$client;
  try {
    const server = await openDatabase({ dataDir, url });
    await copyAll(source, database().$client).finally(server.close);
  } finally {
    await embedded.close();
  }
}
