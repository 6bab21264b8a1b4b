import postgres from "postgres";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { createMigratedDatabase, POSTGRES_URL, runSql, withDatabase } from "@/test/support/database";
import { jsonLines } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { query } from "@/test/support/stored";

/** An analysis that fails is tried again and shown as failing. It never becomes a status. */

const SOON = { timeout: 40_000, interval: 200 };
const brokenLog = (name: string) => agentLog({ name, turns: 4, body: datedPrompt([3]) });

let sharedServer: TestServer;
beforeAll(async () => {
  sharedServer = await startServer();
});
afterAll(() => sharedServer.stop());

async function createOwnDatabase() {
  const database = await createMigratedDatabase();
  onTestFinished(() => database.remove());
  return database;
}

async function start(database) {
  const server = await startServer({ database, env: { PREFIXSCOPE_METRICS_TOKEN: "scraper" } });
  onTestFinished(() => server.stop());
  return server;
}

async function findListed(server: TestServer, id: string) {
  return (await server.request("/api/sessions?pageSize=200")).body.sessions.find((session) => session.id === id);
}

test("a session whose analysis times out is shown as failing, spares the others, and gets its verdict later", async () => {
  const database = await createOwnDatabase();
  await withDatabase(database, async () => {});
  // A sequence counts the attempts, since a rollback does not reset it. The first attempt covers both sessions.
  await query(database, "create sequence attempts");
  await query(
    database,
    `create function time_out() returns trigger language plpgsql as $$ begin
      if nextval('attempts') <= 4 then raise 'secret prompt' using errcode = '57014'; end if;
      return new;
    end $$`,
  );
  await query(database, "create trigger time_out before insert on session_causes for each row execute function time_out()");
  const server = await start(database);
  const upload = (await server.upload(brokenLog("broken") + agentLog({ name: "sound", turns: 3 }))).body;
  expect(upload.sessions.map(({ status }) => status)).toEqual([null, "healthy"]);
  const [{ id }] = upload.sessions;

  const analysisFailure = { reason: "timeout", attempts: 3, message: expect.stringContaining("took too long") };
  await expect.poll(() => findListed(server, id), SOON).toMatchObject({ status: null, analysisFailure });
  const [state, imported, overview, metrics] = await Promise.all([
    server.request(`/api/sessions/${id}/revision`),
    server.request(`/api/imports/${upload.id}`),
    server.request("/api/overview"),
    server.request("/api/metrics", { headers: { authorization: "Bearer scraper" } }),
  ]);
  expect(state.body).toEqual({ id, revision: 1, analysisFailure });
  expect(imported.body.sessions[0]).toMatchObject({ status: null, analysisFailure });
  expect(overview.body).toMatchObject({ pending: 1, failing: 1, totals: { sessions: 1 } });
  expect(metrics.text).toContain("prefixscope_failing_analyses 1\n");

  await expect.poll(() => findListed(server, id), SOON).toMatchObject({ status: "broken" });
  expect((await server.request(`/api/sessions/${id}/revision`)).body).toEqual({ id, revision: expect.any(Number) });
  expect((await server.request("/api/overview")).body).toMatchObject({ pending: 0, failing: 0, totals: { sessions: 2 } });
  expect(server.output()).not.toContain("secret prompt");
});

test.runIf(POSTGRES_URL).each(["cancelling a statement", "a lost connection"])(
  "an analysis that Postgres ends by %s is tried again",
  async (fault) => {
    const server = sharedServer;
    const { database } = server;
    const holder = postgres(database.url, { max: 1 });
    onTestFinished(() => holder.end());
    const WAITING = "from pg_stat_activity where datname = current_database() and wait_event = 'relation'";
    let id = "";
    await holder.begin(async (tx) => {
      await tx`lock table session_efforts`;
      const uploading = server.upload(brokenLog(fault));
      // A cancelled statement and one that timed out fail with the same code.
      const end = fault === "a lost connection" ? "pg_terminate_backend" : "pg_cancel_backend";
      await expect.poll(async () => (await runSql(database.url, `select ${end}(pid) ${WAITING}`)).length, SOON).toBe(1);
      const [session] = (await uploading).body.sessions;
      expect(session.status).toBe(null);
      id = session.id;
    });
    await expect.poll(() => findListed(server, id), SOON).toMatchObject({ status: "broken" });
  },
);

const ODD_TEXT = "a\0b\ud800c";
const withUsage = (usage: object) => (record) => Object.assign(record.response.body.usage, usage);
const withEveryCount = (count: unknown) =>
  withUsage({ input_tokens: count, output_tokens: count, cache_read_input_tokens: count, cache_creation_input_tokens: count });

/** A name, a change to each of four records, and the session's output tokens if the change affects them. */
const ODD_RECORDS: [string, (record, turn: number) => unknown, number?][] = [
  ["a fraction", withEveryCount(100.4), 400],
  ["a fraction in text", withEveryCount("99.5"), 400],
  ["a count past 64 bits", withEveryCount(1e300), 0],
  ["counts whose sum is past 64 bits", withEveryCount(2 ** 62), 0],
  ["a negative count", withEveryCount(-5), 0],
  ["a word for a count", withEveryCount("many"), 0],
  ["odd iterations", withUsage({ iterations: [{ input_tokens: 0.5, output_tokens: 10.2, model: ODD_TEXT }] })],
  ["countless searches", withUsage({ server_tool_use: { web_search_requests: 1e30 } })],
  ["a fraction of thinking", withUsage({ output_tokens_details: { thinking_tokens: 10.5 } })],
  ["times past all calendars", (record, turn) => Object.assign(record, { timestamp: (turn % 2 ? -1 : 1) * 1e300 })],
  ["times from 1970 to 9998", (record, turn) => Object.assign(record, { timestamp: turn < 3 ? turn : "9998-12-31T23:59:59Z" })],
  ["NUL in a title", (record) => Object.assign(record.request.body.messages[0], { content: ODD_TEXT })],
  ["NUL in a session id", (record) => Object.assign(record, { session: ODD_TEXT })],
  ["NUL in a long model name", (record) => Object.assign(record.response.body, { model: ODD_TEXT.repeat(2000) })],
];

test("a broken session is found broken whatever its counts, times and names are", async () => {
  const server = sharedServer;
  const countSessions = async () => (await server.request("/api/overview")).body.totals.sessions;
  const sessionsBefore = await countSessions();
  for (const [name, spoil, outputTokens] of ODD_RECORDS) {
    const records = [...agentLines({ name, turns: 4, body: datedPrompt([3]) })].map((line) => JSON.parse(line));
    records.forEach(spoil);
    const { sessions } = (await server.upload(jsonLines(records))).body;
    expect([name, sessions.map(({ status }) => status)]).toEqual([name, ["broken"]]);
    if (outputTokens !== undefined)
      expect([name, (await findListed(server, sessions[0].id)).cost.outputTokens]).toEqual([name, outputTokens]);
    expect((await server.request(`/sessions/${sessions[0].id}`)).status).toBe(200);
  }
  expect(await countSessions()).toBe(sessionsBefore + ODD_RECORDS.length);
});
