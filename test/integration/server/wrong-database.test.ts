import { once } from "node:events";
import { createServer } from "node:net";
import { sql } from "drizzle-orm";
import { describe, expect, onTestFinished, test } from "vitest";
import { database } from "@/db/connection";
import { openDatabase } from "@/db/open";
import { createDatabase, runSql, type TestDatabase, withDatabase } from "@/test/support/database";
import { scratch } from "@/test/support/scratch";

const refusal = (settings: { dataDir: string; url?: string }) =>
  openDatabase(settings).then(
    (opened) => opened.close().then(() => "It opened."),
    (error) => error.message,
  );

/** Does not migrate the database. */
async function run(store: TestDatabase, statement: string) {
  if (store.url) return [...(await runSql(store.url, statement))];
  const { PGlite } = await import("@electric-sql/pglite");
  const db = await PGlite.create(`${store.dataDir}/postgres`);
  return (await db.exec(statement).finally(() => db.close())).at(-1)?.rows;
}

async function newDatabase() {
  const store = await createDatabase();
  onTestFinished(() => store.remove());
  return store;
}

const TABLES = "select schemaname, tablename from pg_tables where schemaname in ('public', 'drizzle') order by 1, 2";

describe("another application's database is named as that, and left as it is", () => {
  test.each([
    ["older", 1_700_000_000_000],
    ["later", 9_999_999_999_999],
  ])("with Drizzle migrations that are %s than ours", async (_, when) => {
    const store = await newDatabase();
    await run(
      store,
      `create schema drizzle;
      create table drizzle.__drizzle_migrations (id serial primary key, hash text not null, created_at bigint);
      insert into drizzle.__drizzle_migrations (hash, created_at) values ('shop', ${when});
      create table orders (id int)`,
    );
    expect(await refusal(store)).toMatch(/another application's Drizzle migrations.*Nothing was changed/);
    expect(await run(store, `select tablename, hash from (${TABLES}) tables, drizzle.__drizzle_migrations order by 1`)).toEqual([
      { tablename: "__drizzle_migrations", hash: "shop" },
      { tablename: "orders", hash: "shop" },
    ]);
  });

  test("with a Drizzle migration among ours", async () => {
    const store = await newDatabase();
    await withDatabase(store, () =>
      database().execute(sql`insert into drizzle.__drizzle_migrations (hash, created_at)
        select 'shop', min(created_at) + 1 from drizzle.__drizzle_migrations`),
    );
    expect(await refusal(store)).toContain("another application's Drizzle migrations");
  });

  test("with a table by one of our names", async () => {
    const store = await newDatabase();
    await run(store, "create table sessions (id int)");
    expect(await refusal(store)).toMatch(/another application's tables.*"sessions".*Nothing was changed/);
    expect(await run(store, TABLES)).toEqual([{ schemaname: "public", tablename: "sessions" }]);
  });
});

test.each([
  ["me:hunter2@HOST/logs?sslrootcert=DIR/ca.pem", "The file that sslrootcert names in DATABASE_URL does not exist."],
  ["me@HOST/logs?sslrootcert=DIR/ca.pem?password=hunter2", "The file that sslrootcert names"],
  ["me:hunter2@HOST/logs?sslrootcert=DIR", "sslrootcert names in DATABASE_URL cannot be read (EISDIR)"],
  ["me:hunter2@HOST/logs?sslrootcert=system&sslcert=DIR/me.pem", "The file that sslcert names"],
  ["me:hunter2@HOST/logs?sslcert=DIR/there.pem&sslkey=DIR/me.key", "The file that sslkey names"],
  ["me@HOST/logs?channel_binding=require?password=hunter2", "The value of channel_binding"],
  ["me:hunter2@HOST/logs?target_session_attrs=best", "The value of target_session_attrs"],
  // The user's name and the password's first digits are taken for a host and its port.
  ["HOST/hunter2==@HOST/logs", "Percent-encode"],
  ["me:x@HOST/hunter2@HOST/logs", "Percent-encode"],
])("postgres://%s is refused for its real fault, without the password", async (rest, fault) => {
  const folder = scratch({ "there.pem": "" })();
  const server = createServer((socket) => socket.once("data", () => socket.resetAndDestroy())).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `postgres://${rest.replaceAll("HOST", `127.0.0.1:${server.address().port}`).replaceAll("DIR", folder)}`;
  const message = await refusal({ dataDir: folder, url });
  expect(message).toContain(fault);
  expect(message).not.toContain("hunter2");
});
