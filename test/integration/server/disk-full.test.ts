import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { describe, expect, onTestFinished, test } from "vitest";
import { database } from "@/db/connection";
import { agentLog } from "@/test/support/agent-log";
import { ADAPTIVE, Agent } from "@/test/support/conversation";
import { createDatabase, POSTGRES_URL, type TestDatabase, withDatabase } from "@/test/support/database";
import { read, zipOf } from "@/test/support/read";
import { runCommand, startServer, type TestServer } from "@/test/support/server";
import { MB, mayMount, smallDisk } from "@/test/support/small-disk";
import { query } from "@/test/support/stored";
import { callsOf, openinference, otlp } from "@/test/support/traces";

const SOON = { timeout: 40_000, interval: 250 };
const KEPT = agentLog({ name: "kept", turns: 10 });
const LATER = agentLog({ name: "later", turns: 2 });

/** About this many megabytes of content that does not compress. */
const bulky = (megabytes: number) =>
  Array.from({ length: 2 * megabytes }, (_, n) =>
    agentLog({ name: `bulky-${n}`, turns: 1, body: () => ({ system: randomBytes((3 * MB) / 8).toString("base64") }) }),
  ).join("");

function sendSpans(server: TestServer) {
  const agent = new Agent({ thinking: ADAPTIVE }).turns(1);
  return server.request("/v1/traces", { method: "POST", json: otlp(callsOf(agent).map((call) => openinference(call))) });
}

const health = async (server: TestServer) => (await server.request("/api/health")).status;
const exported = async (server: TestServer, id: string) => (await server.request(`/api/sessions/${id}/export`)).text;

function expectDiskFull({ status, headers, body }: Awaited<ReturnType<TestServer["request"]>>) {
  expect([status, body.error?.code, headers.get("retry-after")]).toEqual([503, "disk_full", "5"]);
}

async function expectUploadsRefused(server: TestServer) {
  expectDiskFull(await server.upload(LATER));
  const { status, headers, body } = await sendSpans(server);
  expect([status, headers.get("retry-after")]).toEqual([503, "5"]);
  expect(body).toEqual({ code: 14, message: expect.stringContaining("disk_full") });
}

async function serve(store: TestDatabase, env = {}) {
  const server = await startServer({ database: store, env });
  onTestFinished(async () => void (await server.stop("SIGKILL")));
  return server;
}

async function newDatabase() {
  const store = await createDatabase();
  onTestFinished(() => store.remove());
  return store;
}

test("Postgres's error 53100 is a 503 that says so, and the log has no prompt", async () => {
  const store = await newDatabase();
  await withDatabase(store, async () => {
    await database().execute(
      sql`create function no_room() returns trigger language plpgsql as $$ begin raise disk_full using message = new::text; end $$`,
    );
    await database().execute(sql`create trigger no_room before insert on contents for each row execute function no_room()`);
  });
  const server = await serve(store);
  await expectUploadsRefused(server);
  expect(await health(server)).toBe(200);
  expect(server.output().match(/disk is full/g)).toHaveLength(1);
  expect(server.output()).not.toContain("later");
});

test("a session whose summary meets a full disk waits for its analysis", async () => {
  const store = await newDatabase();
  await withDatabase(store, async () => {
    await database().execute(sql`create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$`);
    await database().execute(
      sql`create trigger no_room before update on sessions for each row when (new.status <> 'unknown') execute function no_room()`,
    );
  });
  const server = await serve(store);
  expect((await server.upload(KEPT)).status).toBe(201);
  await server.stop();
  expect(await query(store, "select status from sessions")).toEqual([{ status: null }]);
});

describe.skipIf(POSTGRES_URL || !mayMount())("the embedded database on a small disk", { timeout: 120_000 }, () => {
  async function onDisk(megabytes: number) {
    const disk = smallDisk(megabytes);
    const dataDir = join(disk.folder, "data");
    const empty = await newDatabase();
    cpSync(empty.dataDir, dataDir, { recursive: true });
    return { disk, store: { ...empty, dataDir, env: { ...empty.env, PREFIXSCOPE_DATA: dataDir } } };
  }

  /** An upload inserts a row before free space is checked. This setup makes that row need a new write-ahead log file. */
  const switchLogOnUpload = (store: TestDatabase) =>
    withDatabase(store, async () => {
      await database().execute(sql`create function switch_log() returns trigger language plpgsql
        as $$ begin perform pg_switch_wal(); return new; end $$`);
      await database().execute(sql`create trigger switch_log before insert on imports for each row
        when (new.progress_id = 'switch') execute function switch_log()`);
    });

  /** Postgres may have a spare write-ahead log file or recycle an old one, so a single upload does not always crash it. */
  async function fillUntilStopped(disk, server: TestServer) {
    for (let tries = 0; tries < 6 && (await health(server)) === 200; tries++) {
      disk.fill();
      expectDiskFull(await server.request("/api/imports?progress=switch", { method: "POST", body: LATER }));
    }
    expectDiskFull(await server.request("/api/health"));
  }

  test("an upload that does not fit is refused, and gives its room back", async () => {
    const { store } = await onDisk(90);
    const server = await serve(store);
    const [{ id }] = (await server.upload(KEPT)).body.sessions;

    expectDiskFull(await server.upload(bulky(50)));
    expect(server.output()).toContain("disk is full");
    await expect.poll(async () => (await server.upload(bulky(2))).status, { ...SOON, interval: 2000 }).toBe(201);
    expect(await exported(server, id)).toBe((await read(KEPT)).exported);
    expect(server.output()).not.toContain("has stopped");
  });

  test("nearly full, it refuses uploads while sessions can be read and deleted", async () => {
    const { disk, store } = await onDisk(90);
    const server = await serve(store);
    const [{ id }] = (await server.upload(KEPT)).body.sessions;
    disk.fill(2 * MB);

    await expectUploadsRefused(server);
    expect(await health(server)).toBe(200);
    expect(await exported(server, id)).toBe((await read(KEPT)).exported);
    expect((await server.request(`/api/sessions/${id}`, { method: "DELETE" })).status).toBe(204);

    disk.fill();
    await expectUploadsRefused(server);
    expect(await server.request("/api/sessions")).toMatchObject({ status: 200, body: { total: 0 } });

    disk.clear();
    expect((await server.upload(LATER)).status).toBe(201);
    expect((await sendSpans(server)).status).toBe(200);
  });

  test("when Postgres cannot go on, all say why, and it comes back with what it acknowledged", async () => {
    const { disk, store } = await onDisk(120);
    await switchLogOnUpload(store);
    const server = await serve(store);
    const [{ id }] = (await server.upload(KEPT)).body.sessions;

    for (const round of [1, 2]) {
      await fillUntilStopped(disk, server);
      await expectUploadsRefused(server);
      expect(server.output().match(/has stopped, as the disk .* is full/g)).toHaveLength(round);

      disk.clear();
      await expect.poll(() => health(server), SOON).toBe(200);
      expect(await exported(server, id)).toBe((await read(KEPT)).exported);
    }
    expect((await server.upload(LATER)).status).toBe(201);
  });

  test("SIGTERM ends it on a full disk, where a start says why it cannot", async () => {
    const { disk, store } = await onDisk(90);
    await switchLogOnUpload(store);
    const server = await serve(store);
    const [{ id }] = (await server.upload(KEPT)).body.sessions;
    await fillUntilStopped(disk, server);
    expect(await server.stop()).toBe(0);

    expect(await runCommand(["serve", "--port", "0"], store.env)).toMatchObject({
      code: 2,
      stderr: `prefixscope: The disk that holds ${store.dataDir} is full. Free some space and start again.\n`,
    });

    disk.clear();
    const next = await serve(store);
    expect(await exported(next, id)).toBe((await read(KEPT)).exported);
    disk.fill();
    expect(await next.stop()).toBe(0);
  });

  test("a first start without room says so, and leaves nothing in the way of the next", async () => {
    const disk = smallDisk(90);
    const env = { PREFIXSCOPE_DATA: join(disk.folder, "data") };
    for (const left of [0, 10 * MB]) {
      disk.fill(left);
      const { code, stderr } = await runCommand(["serve", "--port", "0"], env);
      expect([code, stderr]).toEqual([2, expect.stringMatching(/^prefixscope: The disk that holds \S+ is full\..*\n$/)]);
      disk.clear();
    }
    expect(readdirSync(env.PREFIXSCOPE_DATA).sort()).toEqual([".gitignore", "lock"]);
    expect(readFileSync(join(env.PREFIXSCOPE_DATA, ".gitignore"), "utf8")).toBe("*\n");
  });

  test("a zip that finds no room in the temporary folder is refused alike", async () => {
    const disk = smallDisk(1);
    const server = await serve(await newDatabase(), { TMPDIR: disk.folder });
    disk.fill();
    expectDiskFull(await server.upload(await zipOf({ "log.jsonl": KEPT }), "logs.zip"));
  });
});
