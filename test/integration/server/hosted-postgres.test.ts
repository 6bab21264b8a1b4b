import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { database } from "@/db/connection";
import { copyToServer } from "@/db/copy";
import { migrateDatabase } from "@/db/migrate";
import { resolvePackageFile } from "@/db/package-file";
import { createDatabase, POSTGRES_URL, runSql, withDatabase } from "@/test/support/database";
import { findPostgresProgram, startPgBouncer } from "@/test/support/postgres-programs";
import { scratch } from "@/test/support/scratch";

/** Roles belong to the whole server, so each run has its own. `visitor` and `service` are Supabase's `anon` and `service_role`. */
const suffix = randomUUID().slice(0, 8);
const ROLES = {
  owner: "login password 'test'",
  visitor: "nologin",
  service: "nologin bypassrls",
  api: "login noinherit password 'test'",
  second: "login password 'test'",
  group: "nologin",
};
const role = (name: keyof typeof ROLES) => `${name}_${suffix}`;
const API_ROLES = `${role("visitor")}, ${role("service")}`;

const RELEASED = readFileSync(resolvePackageFile("test/fixtures/releases/0.2.0/dump.sql"), "utf8");

/** Everything in the database that the API's roles may do anything with, whatever a migration made. */
const OPEN = `
  select relname as name from pg_class, unnest('{${API_ROLES}}'::name[]) api
  where relnamespace::regnamespace::text in ('public', 'drizzle') and case relkind
    when 'S' then has_sequence_privilege(api, oid, 'usage, select, update')
    when 'i' then false
    else has_table_privilege(api, oid, 'select, insert, update, delete, truncate, references, trigger') end
  union select proname from pg_proc, unnest('{${API_ROLES}}'::name[]) api
  where pronamespace::regnamespace::text in ('public', 'drizzle') and has_function_privilege(api, oid, 'execute')
  order by 1`;

/** What a restore would open: row-level security is all that a dump carries, and it does not guard a view. */
const UNGUARDED = `
  select relname as name from pg_class
  where relnamespace::regnamespace::text in ('public', 'drizzle') and relkind not in ('i', 'S') and not relrowsecurity`;

/** An empty database with Supabase's default privileges, whose owner is no superuser. */
async function hosted() {
  const store = await createDatabase();
  onTestFinished(() => store.remove());
  const url = (name: keyof typeof ROLES) => Object.assign(new URL(store.url), { username: role(name), password: "test" }).href;
  const run = async (name: keyof typeof ROLES, statement: string) => [...(await runSql(url(name), statement))];
  await runSql(store.url, `alter database ${new URL(store.url).pathname.slice(1)} owner to ${role("owner")}`);
  for (const kind of ["tables", "sequences", "functions"])
    await run("owner", `alter default privileges grant all on ${kind} to ${API_ROLES}`);
  return {
    url,
    run,
    names: async (statement: string) => (await run("owner", statement)).map(({ name }) => name),
    asVisitor: (statement: string) => runSql(`${url("api")}?role=${role("visitor")}`, statement),
    start: (name: keyof typeof ROLES = "owner", work = async (): Promise<unknown> => null) =>
      withDatabase({ ...store, url: url(name) }, work),
  };
}

describe.runIf(POSTGRES_URL)("on a host that grants every new table to its HTTP API", () => {
  beforeAll(async () => {
    for (const [name, options] of Object.entries(ROLES)) await runSql(POSTGRES_URL, `create role ${role(name)} ${options}`);
    await runSql(POSTGRES_URL, `grant ${API_ROLES} to ${role("api")}, ${role("owner")}`);
    await runSql(POSTGRES_URL, `grant ${role("group")} to ${role("second")}`);
  });
  afterAll(() => runSql(POSTGRES_URL, `drop role ${Object.keys(ROLES).map(role)}`));

  test("nothing that the migrations make is open, and another application's table stays as it was", async () => {
    const host = await hosted();
    await host.run("owner", "create table orders (id serial); alter default privileges grant select on tables to public");
    await host.start();
    expect(await host.names(OPEN)).toEqual(["orders", "orders_id_seq"]);
    expect(await host.names(UNGUARDED)).toEqual(["orders"]);
    await expect(host.asVisitor("truncate users cascade")).rejects.toThrow("permission denied");
  });

  test("a released version's tables are closed by the upgrade", async () => {
    const host = await hosted();
    await host.run("owner", RELEASED);
    expect(await host.asVisitor("select from users")).toHaveLength(1);
    await host.start();
    expect(await host.names(OPEN)).toEqual([]);
    expect(await host.run("owner", "select from users")).toHaveLength(1);
  });

  test("a table that a later migration adds is closed, though that migration says nothing of it", async () => {
    const folder = scratch({ "later.sql": "create table later (id serial, secret text)" });
    cpSync(resolvePackageFile("db/migrations"), folder(), { recursive: true });
    const journal = JSON.parse(readFileSync(folder("meta/_journal.json"), "utf8"));
    journal.entries.push({ tag: "later", when: 9_999_999_999_999 });
    writeFileSync(folder("meta/_journal.json"), JSON.stringify(journal));

    const host = await hosted();
    await host.start("owner", () => migrateDatabase(database(), folder()));
    expect(await host.run("owner", "select from later")).toEqual([]);
    expect(await host.names(OPEN)).toEqual([]);
    expect(await host.names(UNGUARDED)).toEqual([]);
    expect(await host.names("select distinct qual as name from pg_policies")).toHaveLength(1);
  });

  test.each(["second", "group"] as const)("a second login role goes on working by grants to the %s role", async (holder) => {
    const host = await hosted();
    await host.run("owner", RELEASED);
    await host.run(
      "owner",
      `grant usage on schema drizzle to ${role(holder)}; grant all on all tables in schema public, drizzle to ${role(holder)}`,
    );
    await host.start();
    expect(await host.start("second", () => database().execute("update users set name = 'Ada' returning id"))).toHaveLength(1);
  });

  test("a connection that would see empty tables is refused", async () => {
    const host = await hosted();
    await host.start();
    const switched = { dataDir: "", url: `${host.url("second")}?role=${role("group")}` };
    await expect(withDatabase(switched, async () => {})).rejects.toThrow(`make that role a member of ${role("owner")}`);
  });

  test("a copy of the embedded database is closed, and passes through a pooler", async () => {
    const host = await hosted();
    const embedded = await createDatabase(null);
    onTestFinished(() => embedded.remove());
    await withDatabase(embedded, () => database().execute("insert into seen_causes (fingerprint) values ('copied')"));
    const pooler = findPostgresProgram("pgbouncer") ? await startPgBouncer(host.url("owner")) : null;
    await copyToServer(embedded.dataDir, pooler?.url ?? host.url("owner")).finally(pooler?.stop);
    expect(await host.names("select fingerprint as name from seen_causes")).toEqual(["copied"]);
    expect(await host.names(OPEN)).toEqual([]);
  });

  test.runIf(findPostgresProgram("pg_dump"))("a restored backup shows no row, and its first start revokes the rest", async () => {
    const first = await hosted();
    const next = await hosted();
    const file = scratch()("backup.dump");
    await first.run("owner", RELEASED);
    await first.start();
    execFileSync(findPostgresProgram("pg_dump"), ["--format=custom", `--file=${file}`, first.url("owner")]);
    execFileSync(findPostgresProgram("pg_restore"), [
      "--no-owner",
      "--single-transaction",
      `--dbname=${next.url("owner")}`,
      file,
    ]);

    expect(await next.asVisitor("select from users")).toHaveLength(0);
    await expect(next.asVisitor("insert into seen_causes (fingerprint) values ('x')")).rejects.toThrow("row-level security");
    await next.start();
    expect(await next.names(OPEN)).toEqual([]);
    expect(await next.run("owner", "select from users")).toHaveLength(1);
  });
});
