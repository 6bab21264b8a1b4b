import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { describe, expect, onTestFinished, test } from "vitest";
import { packageFile } from "@/db/package-file";
import { agentLog } from "@/test/support/agent-log";
import { createDatabase, POSTGRES_URL, runSql, type TestDatabase } from "@/test/support/database";
import { runCommand, startServer } from "@/test/support/server";

/** Each folder is a database as a release left it: a dump, and what must still be true of it. Add folders; never edit one. */
const RELEASES = packageFile("test/fixtures/releases");

describe.each(readdirSync(RELEASES))("a database of release %s", (release) => {
  const fixture = (name: string) => readFileSync(join(RELEASES, release, name), "utf8");
  const dump = fixture("dump.sql");
  const known = JSON.parse(fixture("expected.json"));

  async function created(serverUrl?: string | null) {
    const database = await createDatabase(serverUrl);
    onTestFinished(() => database.remove());
    return database;
  }

  async function restored(serverUrl?: string | null) {
    const database = await created(serverUrl);
    if (database.url) await runSql(database.url, dump);
    else {
      const embedded = await PGlite.create(join(database.dataDir, "postgres"));
      await embedded.exec(dump);
      await embedded.close();
    }
    return database;
  }

  async function expectWhole(database: TestDatabase) {
    const server = await startServer({ database });
    onTestFinished(() => server.stop());
    const headers = { authorization: `Bearer ${known.apiToken}` };
    expect((await server.request("/api/sessions", { headers })).body).toMatchObject({ total: 1, sessions: [known.session] });
    expect((await server.request(`/api/sessions/${known.aliasId}`, { headers })).body.id).toBe(known.session.id);
    expect((await server.request(`/api/shared/${known.shareToken}`)).body).toMatchObject(known.shared);
    expect((await server.request("/api/auth/sign-in", { method: "POST", json: known.account })).status).toBe(200);

    const exported = (await server.request(`/api/sessions/${known.session.id}/export`, { headers })).text;
    const records = (log: string) =>
      log
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
    expect(records(exported)).toMatchObject(records(fixture("export.jsonl")));
    const more = await server.upload(fixture("export.jsonl") + agentLog({ name: "new", turns: 2 }), "log", headers);
    expect(more.body).toMatchObject({ requests: 2, duplicates: known.session.requests });
  }

  test("opens whole", async () => expectWhole(await restored()));

  test("was made by migrations that are unchanged", () => {
    const applied = [...dump.matchAll(/__drizzle_migrations .*?'(\w{64})'/g)].map(([, hash]) => hash);
    const current = readMigrationFiles({ migrationsFolder: packageFile("db/migrations") }).map(({ hash }) => hash);
    expect(applied).not.toEqual([]);
    expect(current.slice(0, applied.length)).toEqual(applied);
  });

  test.runIf(POSTGRES_URL)("is copied whole from the embedded database to a server, but never over data", async () => {
    const [embedded, server] = [await restored(null), await created()];
    const copy = () => runCommand(["admin", "copy-database", "--data", embedded.dataDir], server.env);
    expect(await copy()).toMatchObject({ code: 0, stderr: "" });
    expect(await copy()).toMatchObject({ code: 2, stderr: expect.stringContaining("is not empty") });
    await expectWhole(server);
  });
});
