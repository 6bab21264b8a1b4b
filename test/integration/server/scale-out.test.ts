import { gzipSync } from "node:zlib";
import postgres from "postgres";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { agentLines, agentLog } from "@/test/support/agent-log";
import { Agent } from "@/test/support/conversation";
import { createDatabase, POSTGRES_URL, type TestDatabase } from "@/test/support/database";
import { read } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { NO_ROWS, query, rowCounts, UPLOAD_PATHS, type UploadPath, uploadStaged } from "@/test/support/stored";
import { callsOf, openinference, otlp } from "@/test/support/traces";

describe.runIf(POSTGRES_URL)("servers over one Postgres", () => {
  let database: TestDatabase;
  let servers: TestServer[];
  const start = async (count: number) => {
    const started = await Promise.all(Array.from({ length: count }, () => startServer({ database })));
    servers.push(...started);
    return started;
  };
  beforeEach(async () => {
    database = await createDatabase();
    servers = [];
  });
  afterEach(async () => {
    await Promise.all(servers.map((server) => server.stop()));
    await database.remove();
  });

  const LOG = agentLog({ name: "faults", turns: 40 });

  /** Starts an upload and holds it in the middle of publishing, with `staged` requests written before. */
  async function stalledUpload(upload: () => ReturnType<TestServer["request"]>, staged = 0) {
    const blocker = postgres(database.url, { max: 1 });
    await blocker.unsafe("begin; lock table session_requests in share mode");
    const reply = upload().catch(() => null);
    const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'relation'";
    await expect.poll(() => query(database, waiting), { timeout: 20_000 }).toHaveLength(1);
    expect(await rowCounts(database)).toMatchObject({ requests: staged, sessions: 0 });
    return { reply, release: () => blocker.end() };
  }

  async function expectRetryCompletes(server: TestServer) {
    expect((await server.request("/api/sessions")).body.total).toBe(0);
    const { body } = await server.upload(LOG);
    expect(body).toMatchObject({ requests: 40, duplicates: 0 });
    expect((await server.request(`/api/sessions/${body.sessions[0].id}/export`)).text).toBe((await read(LOG)).exported);
    return body.sessions[0].id;
  }

  const uploadBy = (path: UploadPath, server: TestServer, log: string) =>
    path === "staged" ? uploadStaged(server, log) : server.upload(log);

  test.each(UPLOAD_PATHS)("start and migrate together, and store overlapping %s uploads once", async (path) => {
    const three = await start(3);
    const lines = [...agentLines({ name: "overlap", turns: 60 })];
    const parts = [0, 10, 20, 30, 0, 25].map((from) => lines.slice(from, from + 30).join(""));
    const replies = await Promise.all(parts.map((part, index) => uploadBy(path, three[index % 3], part)));
    expect(replies.map(({ status }) => status)).toEqual(parts.map(() => 201));
    expect(replies.reduce((sum, { body }) => sum + body.requests, 0)).toBe(60);
    expect(await rowCounts(database)).toMatchObject({ sessions: 1, requests: 60 });
    for (const { body } of replies) {
      expect((await three[0].request(`/api/sessions/${body.sessions[0].id}`)).body.conversations).toMatchObject([{ turns: 60 }]);
    }
  });

  // Every staged upload takes a thread, so that case is smaller.
  test.each([
    ["small", 4, 14],
    ["staged", 2, 4],
  ] as const)(
    "%s uploads of one conversation that reach three servers at once, in any order, make one session",
    async (path, agentCount, turnCount) => {
      const three = await start(3);
      const agents = Array.from({ length: agentCount }, (_, n) => [
        ...agentLines({ name: `a spread agent with signatures of the usual length ${n}`, turns: turnCount }),
      ]);
      const calls = agents.flatMap((lines, n) => (n % 2 ? lines.toReversed() : lines));
      const replies = await Promise.all([...calls, ...calls].map((line, index) => uploadBy(path, three[index % 3], line)));
      expect(replies.reduce((sum, { body }) => sum + body.requests, 0)).toBe(calls.length);
      const listed = async () =>
        (await three[1].request("/api/sessions")).body.sessions.map(({ status, turns }) => `${status} ${turns}`);
      await expect.poll(listed, { timeout: 30_000 }).toEqual(agents.map(() => `healthy ${turnCount}`));
      expect((await three[2].request("/api/overview")).body.totals).toMatchObject({ sessions: agentCount, turns: calls.length });
      for (const server of three) expect(server.output()).not.toContain("failed");
    },
  );

  const waitsFor = (event: string) =>
    expect
      .poll(
        () => query(database, `select 1 from pg_stat_activity where datname = current_database() and wait_event = '${event}'`),
        { timeout: 20_000 },
      )
      .toHaveLength(1);

  test("a call that waits for its session holds up no other session's", async () => {
    const [first, second] = await start(2);
    const [held, free] = ["held", "free"].map((name) => [...agentLines({ name, turns: 2 })]);
    const { id } = (await first.upload(held[0])).body.sessions[0];
    const blocker = postgres(database.url, { max: 1 });
    await blocker.unsafe(`begin; select from sessions where id = '${id}' for update`);
    const waiting = first.upload(held[1]);
    await waitsFor("transactionid");
    for (const line of free) expect((await second.upload(line)).body.requests).toBe(1);
    await blocker.end();
    expect((await waiting).body.sessions).toMatchObject([{ id }]);
  });

  test("a session that another server has claimed is left to it, until the claim runs out", async () => {
    const [server] = await start(1);
    await server.upload(LOG);
    const status = async () => (await server.request("/api/sessions")).body.sessions[0].status;
    const claim = (until: string) =>
      query(database, `update sessions set status = null, derived_version = null, claimed_until = now() + interval '${until}'`);
    await claim("1 hour");
    expect(await status()).toBeNull();
    await claim("-1 second");
    await expect.poll(status).toBe("healthy");
    expect(await query(database, "select claimed_until from sessions")).toEqual([{ claimed_until: null }]);
  });

  test("a server that is stopped in mid-analysis leaves the session waiting, not unknown", async () => {
    const [server] = await start(1);
    await server.upload(LOG);
    await server.stop();
    await query(database, "update sessions set status = null, derived_version = null");
    const blocker = postgres(database.url, { max: 1 });
    await blocker.unsafe("begin; lock table requests");
    const [restarted] = await start(1);
    await waitsFor("relation");
    await restarted.stop();
    await blocker.end();
    expect(await query(database, "select status from sessions")).toEqual([{ status: null }]);
  });

  /** A compressed log is staged whatever its size. The last column is the number of request rows written before the commit. */
  const WAYS = [
    ["a staged", gzipSync(LOG), 40],
    ["a small", LOG, 0],
  ] as const;

  test.each(WAYS)("a server killed in %s import leaves no half session, and a sweep removes its rows", async (_, log, staged) => {
    const [doomed, survivor] = await start(2);
    const { reply, release } = await stalledUpload(() => doomed.upload(log), staged);
    await doomed.stop("SIGKILL");
    await release();
    expect(await reply).toBeNull();
    const id = await expectRetryCompletes(survivor);

    await survivor.request(`/api/sessions/${id}`, { method: "DELETE" });
    await query(database, "update imports set alive_at = now() - interval '1 hour'");
    await start(1);
    await expect.poll(() => rowCounts(database), { timeout: 20_000 }).toEqual(NO_ROWS);
  });

  const dropConnections = () =>
    query(
      database,
      "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name = 'prefixscope'",
    );

  test("spans that meet a lost connection are refused so that an exporter sends them again", async () => {
    const [server] = await start(1);
    const json = otlp(callsOf(new Agent().turns(40)).map((call) => openinference(call)));
    const send = () => server.request("/v1/traces", { method: "POST", json });
    const { reply, release } = await stalledUpload(send);
    await dropConnections();
    await release();
    const { status, headers } = await reply;
    expect([status, headers.get("retry-after")]).toEqual([503, "1"]);
    await expect.poll(async () => (await send()).status, { timeout: 20_000 }).toBe(200);
    expect((await server.request("/api/sessions")).body.sessions).toMatchObject([{ requests: 40 }]);
  });

  test.each(WAYS)("a lost connection fails %s import cleanly, and the server recovers by itself", async (_, log, staged) => {
    const [server] = await start(1);
    const { reply, release } = await stalledUpload(() => server.upload(log), staged);
    await dropConnections();
    await release();
    expect(await reply).toMatchObject({ status: 503, body: { error: { code: "database_unavailable" } } });
    await expect.poll(async () => (await server.request("/api/health")).status, { timeout: 20_000 }).toBe(200);
    await expectRetryCompletes(server);
    expect(server.output()).not.toContain("Fix the bug");
  });
});
