import postgres from "postgres";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { agentLines, agentLog } from "@/test/support/agent-log";
import { Agent } from "@/test/support/conversation";
import { createDatabase, POSTGRES_URL, type TestDatabase } from "@/test/support/database";
import { read } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { NO_ROWS, query, rowCounts } from "@/test/support/stored";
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

  /** Starts an upload and holds it in the middle of publishing, with all its rows staged. */
  async function stalledUpload(server: TestServer, upload = () => server.upload(LOG)) {
    const blocker = postgres(database.url, { max: 1 });
    await blocker.unsafe("begin; lock table session_requests in share mode");
    const reply = upload().catch(() => null);
    const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'relation'";
    await expect.poll(() => query(database, waiting), { timeout: 20_000 }).toHaveLength(1);
    expect(await rowCounts(database)).toMatchObject({ requests: 40, sessions: 0 });
    return { reply, release: () => blocker.end() };
  }

  async function expectRetryCompletes(server: TestServer) {
    expect((await server.request("/api/sessions")).body.total).toBe(0);
    const { body } = await server.upload(LOG);
    expect(body).toMatchObject({ requests: 40, duplicates: 0 });
    expect((await server.request(`/api/sessions/${body.sessions[0].id}/export`)).text).toBe((await read(LOG)).exported);
    return body.sessions[0].id;
  }

  test("start and migrate together, and store overlapping uploads once", async () => {
    const three = await start(3);
    const lines = [...agentLines({ name: "overlap", turns: 60 })];
    const parts = [0, 10, 20, 30, 0, 25].map((from) => lines.slice(from, from + 30).join(""));
    const replies = await Promise.all(parts.map((part, index) => three[index % 3].upload(part)));
    expect(replies.map(({ status }) => status)).toEqual(parts.map(() => 201));
    expect(replies.reduce((sum, { body }) => sum + body.requests, 0)).toBe(60);
    expect(await rowCounts(database)).toMatchObject({ sessions: 1, requests: 60 });
    for (const { body } of replies) {
      expect((await three[0].request(`/api/sessions/${body.sessions[0].id}`)).body.conversations).toMatchObject([{ turns: 60 }]);
    }
  });

  test("a server killed in mid-import leaves no half session, and a sweep removes its rows", async () => {
    const [doomed, survivor] = await start(2);
    const { reply, release } = await stalledUpload(doomed);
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
    const { reply, release } = await stalledUpload(server, send);
    await dropConnections();
    await release();
    const { status, headers } = await reply;
    expect([status, headers.get("retry-after")]).toEqual([503, "1"]);
    await expect.poll(async () => (await send()).status, { timeout: 20_000 }).toBe(200);
    expect((await server.request("/api/sessions")).body.sessions).toMatchObject([{ requests: 40 }]);
  });

  test("a lost connection fails the import cleanly, and the server recovers by itself", async () => {
    const [server] = await start(1);
    const { reply, release } = await stalledUpload(server);
    await dropConnections();
    await release();
    expect(await reply).toMatchObject({ status: 503, body: { error: { code: "database_unavailable" } } });
    await expect.poll(async () => (await server.request("/api/health")).status, { timeout: 20_000 }).toBe(200);
    await expectRetryCompletes(server);
    expect(server.output()).not.toContain("Fix the bug");
  });
});
