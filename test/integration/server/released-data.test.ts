import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { describe, expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { GAP_REASONS } from "@/lib/log/gaps";
import { agentLog } from "@/test/support/agent-log";
import { createDatabase, POSTGRES_URL, runSql, type TestDatabase, withDatabase } from "@/test/support/database";
import { runCommand, startServer } from "@/test/support/server";
import { query } from "@/test/support/stored";

/** Each folder is a database as a release left it: a dump, and what must still be true of it. Add files; never edit one. */
const RELEASES = resolvePackageFile("test/fixtures/releases");

const SOON = { timeout: 20_000 };

describe.each(readdirSync(RELEASES))("a database of release %s", (release) => {
  const fixture = (name: string) => readFileSync(join(RELEASES, release, name), "utf8");
  const dump = fixture("dump.sql");
  const known = JSON.parse(fixture("expected.json"));

  async function created(serverUrl?: string | null) {
    const database = await createDatabase(serverUrl);
    onTestFinished(() => database.remove());
    return database;
  }

  async function restored(serverUrl?: string | null, script = dump) {
    const database = await created(serverUrl);
    if (database.url) await runSql(database.url, script);
    else {
      const embedded = await PGlite.create(join(database.dataDir, "postgres"));
      await embedded.exec(script);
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

  test("gives its sessions the places among their neighbours that an upload would", async () => {
    const starts = "select pool, started_at::text from session_starts";
    const upgraded = await restored();
    await withDatabase(upgraded, async () => {});
    const fresh = await created();
    const server = await startServer({ database: fresh });
    const [{ tags }] = await query(upgraded, "select array_to_json(tags)::text as tags from sessions");
    const { id } = (await server.upload(fixture("export.jsonl"))).body.sessions[0];
    await server.request(`/api/sessions/${id}`, { method: "PATCH", json: { tags: JSON.parse(tags) } });
    await server.stop();
    const uploaded = await query(fresh, starts);
    expect(uploaded).toHaveLength(1);
    expect(await query(upgraded, starts)).toEqual(uploaded);
  });

  test("shows no title that it made without masking secrets, even before its next analysis", async () => {
    const database = await restored(undefined, `${dump}update public.sessions set title = 'password=hunter2';`);
    await withDatabase(database, async () => {});
    expect(await query(database, "select title from sessions")).toEqual([{ title: "" }]);
  });

  test("gets the verdict of a session that it stored as unknown because the analysis had failed", async () => {
    const failed = `update public.sessions set status = 'unknown'; update public.rollups set key = 'unknown' where kind = 'status';`;
    const server = await startServer({ database: await restored(undefined, dump + failed) });
    onTestFinished(() => server.stop());
    const get = async (path: string) =>
      (await server.request(path, { headers: { authorization: `Bearer ${known.apiToken}` } })).body;
    await expect.poll(() => get("/api/sessions"), SOON).toMatchObject({ sessions: [{ status: "broken" }] });
    expect(await get("/api/overview")).toMatchObject({ totals: { sessions: 1 } });
  });

  describe.runIf(release === "0.1.0")("which marked no sample and kept no session's files", () => {
    const named = (text: string) => text.replaceAll("synthetic.jsonl", "synthetic-clock.jsonl");
    const hinted = (text: string) => text.replaceAll(/"sessionHint":[^,]*/g, '"sessionHint":"synthetic-clock"');
    const SEEN = "insert into public.seen_causes values ('system_changed:date'), ('tools_changed:added'), ('media_changed');";
    const [broke, unknown] = [
      { fingerprint: "system_changed:date", broke: true },
      { fingerprint: "media_changed", broke: false },
    ];

    test.each([
      ["a log tagged synthetic", dump, "synthetic.jsonl", false, [unknown, broke]],
      ["a log named like a sample", named(dump), "synthetic-clock.jsonl", false, [unknown, broke]],
      [
        "a sample with a request from elsewhere",
        hinted(named(dump)).replace('"sessionHint":"synthetic-clock"', '"sessionHint":null'),
        "synthetic-clock.jsonl",
        false,
        [unknown, broke],
      ],
      ["a sample", hinted(named(dump)), "synthetic-clock.jsonl", true, [unknown]],
    ])("knows %s for what it is", async (_, script, file, sample, seen) => {
      const database = await restored(undefined, script + SEEN);
      await withDatabase(database, async () => {});
      expect(await query(database, "select fingerprint, broke from seen_causes order by 1")).toEqual(seen);

      const server = await startServer({ database });
      onTestFinished(() => server.stop());
      const get = async (path: string) =>
        (await server.request(path, { headers: { authorization: `Bearer ${known.apiToken}` } })).body;
      await expect
        .poll(() => get("/api/sessions?q=.jsonl"), SOON)
        .toMatchObject({ sessions: [{ ...known.session, file, files: 1, sample }] });
      expect(await get("/api/overview?tag=synthetic")).toMatchObject({
        totals: { sessions: 1, blocksLost: 2 },
        samples: { shown: sample },
      });
    });
  });

  describe.runIf(release === "0.2.0")("which kept no doubts and counted test runs", () => {
    const problem = (file: string, line: number | null, message: string) =>
      `update public.imports set problems = '${JSON.stringify([{ file, line, message }])}' where created_at = (select min(created_at) from public.imports);`;

    test.each([
      ["a skipped record", problem("synthetic.jsonl", 4, "This record is cut off. It was skipped."), ["record_skipped"]],
      ["a damaged file", problem('b"\0.gz', null, "The gzip data is damaged."), ["file_unreadable"]],
      ["a file that was no log", problem("README.md", null, "This file holds no JSON."), []],
    ])("knows what %s leaves in doubt", async (_, script, reasons) => {
      const server = await startServer({ database: await restored(undefined, dump + script) });
      onTestFinished(() => server.stop());
      const headers = { authorization: `Bearer ${known.apiToken}` };
      for (const path of [`/api/sessions/${known.session.id}`, `/api/shared/${known.shareToken}`])
        expect(
          (await server.request(path, { headers })).body.doubts
            .map(({ reason }) => reason)
            .filter((reason) => GAP_REASONS.includes(reason)),
        ).toEqual(reasons);
    });

    test("forgets a cause that only a test run had shown", async () => {
      const database = await restored(
        undefined,
        dump.replaceAll('"format":"jsonl","endpoint"', '"format":"synthetic","endpoint"'),
      );
      await withDatabase(database, async () => {});
      expect(await query(database, "select synthetic from sessions")).toEqual([{ synthetic: true }]);
      expect(await query(database, "select fingerprint from seen_causes")).toEqual([]);
    });
  });

  describe("with requests that it keyed by an unmasked secret, or without their Converse effort", () => {
    const withOldKeys = dump + fixture("old-keys/rows.sql");
    const log = fixture("old-keys/log.jsonl");
    const old = JSON.parse(fixture("old-keys/expected.json"));
    const headers = { authorization: `Bearer ${known.apiToken}` };
    const countRows = (table: string) => withOldKeys.split(`INSERT INTO public.${table} `).length - 1;

    test("keeps every row and loses the secrets", async () => {
      expect(withOldKeys).toContain("hunter2");
      const database = await restored(undefined, withOldKeys);
      await withDatabase(database, async () => {});
      const [counts] = await query(
        database,
        `select (select count(*)::int from contents where text like '%hunter2%') as secrets,
          (select count(*)::int from requests join contents on hash = params join session_requests published
            on request_id = id and published.key = requests.key and open_key = details::json ->> 'openKey') as requests,
          (select count(*)::int from placements where key in (select key from session_requests)) as placements`,
      );
      expect(counts).toEqual({ secrets: 0, requests: countRows("requests"), placements: countRows("placements") });
    });

    test("finds them again in the log and in its export, and keeps their reports and links", async () => {
      const server = await startServer({ database: await restored(undefined, withOldKeys) });
      onTestFinished(() => server.stop());
      const get = async (path: string) => (await server.request(path, { headers })).body;
      const upload = async (text: string) => (await server.upload(text, "again.jsonl", headers)).body;
      const lines = log.trimEnd().split("\n");

      expect(await get(`/api/imports/${old.firstImportId}/report`)).toMatchObject({
        requests: [{ index: 0 }, { index: 1 }],
        findings: [{ cause: "system_changed" }],
      });
      expect((await get(`/api/imports/${old.secondImportId}`)).sessions).toHaveLength(countRows("sessions") - 1);
      expect((await server.request(`/api/shared/${old.shareToken}`)).body).toMatchObject({ conversations: [{ turns: 2 }] });
      expect(await get(`/api/sessions/${old.mcpSessionId}/export`)).toContain("https://mcp.example/s/masked-");

      expect(await upload(fixture("old-keys/export.jsonl"))).toMatchObject({ requests: 0 });
      // Release 0.1.0 took two different replies with one id for one call, so the second is new to its database.
      const lost = old.callsLostAsDuplicates;
      expect(await upload(log)).toMatchObject({ requests: lost, duplicates: lines.length - lost });

      const response = { status: 200, body: { id: "msg_late", type: "message", content: [] } };
      const answered = await upload(JSON.stringify({ ...JSON.parse(lines.at(-1)), response }));
      expect(answered).toMatchObject({ requests: 0, duplicates: 1 });
      expect(await get(`/api/sessions/${answered.sessions[0].id}/export`)).toContain("msg_late");
    });
  });

  describe("with requests that it keyed by a spelling such as 1.0, some of which it stored twice", () => {
    const withSpellings = dump + fixture("spellings/rows.sql");
    const log = fixture("spellings/log.jsonl");
    const old = JSON.parse(fixture("spellings/expected.json"));
    const headers = { authorization: `Bearer ${known.apiToken}` };
    const countRows = (table: string) => withSpellings.split(`INSERT INTO public.${table} `).length - 1;

    test("keeps every row, and the keys of the requests that are spelled as JSON.stringify does", async () => {
      const database = await restored(undefined, withSpellings);
      await withDatabase(database, async () => {});
      const rows = await query(
        database,
        `select requests.key, text from requests join contents on hash = params join session_requests published
          on request_id = id and published.key = requests.key and open_key = details::json ->> 'openKey' and not superseded
          where requests.key in (select key from placements) order by id`,
      );
      expect(rows).toHaveLength(countRows("requests"));
      const rekeyed = rows.filter(({ key }) => !withSpellings.includes(key));
      expect(rekeyed.map(({ text }) => /"(?:temperature|top_p|b)":([^,]+)/.exec(text)[1])).toEqual(
        // In the middle are four equal requests without ids or times, which now count as repeats of each other.
        ["1.0", "1.0", ...["1.0", "1", "1.0", "1"], "1", "1e-07", "0.0"],
      );
    });

    test("finds them again in the log and in its exports, and keeps their reports and links", async () => {
      const server = await startServer({ database: await restored(undefined, withSpellings) });
      onTestFinished(() => server.stop());
      const get = async (path: string) => (await server.request(path, { headers })).body;
      const upload = async (text: string) => (await server.upload(text, "again.jsonl", headers)).body;
      const lines = log.trimEnd().split("\n");

      expect((await get(`/api/imports/${old.importId}/report`)).requests).toHaveLength(lines.length);
      expect((await server.request(`/api/shared/${old.shareToken}`)).body).toMatchObject({ conversations: [{ turns: 2 }] });
      const { sessions } = await get("/api/sessions");
      const exports = await Promise.all(sessions.map(({ id }) => get(`/api/sessions/${id}/export`)));
      const exported = exports.join("");
      expect(exported.match(/"id":"msg_py1"/g)).toHaveLength(2);

      expect(await upload(log)).toMatchObject({ requests: 0, duplicates: lines.length });
      expect(await upload(fixture("spellings/export.jsonl"))).toMatchObject({ requests: 0 });
      expect(await upload(exported)).toMatchObject({ requests: 0 });

      const response = '"response": {"status": 200, "body": {"id": "msg_late", "type": "message", "content": []}}';
      const answered = await upload(lines.at(-1).replace(/}$/, `, ${response}}`));
      expect(answered).toMatchObject({ requests: 0, duplicates: 1 });
      expect(await get(`/api/sessions/${answered.sessions[0].id}/export`)).toContain("msg_late");
    });
  });

  test("was made by migrations that are unchanged", () => {
    const applied = [...dump.matchAll(/__drizzle_migrations .*?'(\w{64})'/g)].map(([, hash]) => hash);
    const current = readMigrationFiles({ migrationsFolder: resolvePackageFile("db/migrations") }).map(({ hash }) => hash);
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
