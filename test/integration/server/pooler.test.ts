import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentLines, agentLog } from "@/test/support/agent-log";
import { createDatabase, POSTGRES_URL } from "@/test/support/database";
import { findPostgresProgram, startPgBouncer } from "@/test/support/postgres-programs";
import { read } from "@/test/support/read";
import { startServer } from "@/test/support/server";
import { NO_ROWS, rowCounts } from "@/test/support/stored";

const SOON = { timeout: 30_000 };

/** The pooler has fewer connections than one server opens, so it reassigns them all the time. */
async function pooled(env: Record<string, string> = {}) {
  const direct = await createDatabase();
  onTestFinished(() => direct.remove());
  const pooler = await startPgBouncer(direct.url, 3);
  onTestFinished(() => pooler.stop());
  async function start() {
    const server = await startServer({ database: direct, env: { ...env, DATABASE_URL: pooler.url } });
    onTestFinished(() => server.stop("SIGKILL"));
    return server;
  }
  return { direct, pooler, start };
}

describe.runIf(POSTGRES_URL && findPostgresProgram("pgbouncer"))("behind PgBouncer in transaction mode", () => {
  test("two servers migrate together, and take uploads, reads and deletions at once", async () => {
    const { direct, start } = await pooled();
    const servers = await Promise.all([start(), start()]);
    const calls = [0, 1, 2, 3, 4, 5].flatMap((n) => [
      ...agentLines({ name: `a pooled agent with signatures of the usual length ${n}`, turns: 8 }),
    ]);
    const logs = [0, 1].map((n) => agentLog({ name: `packed ${n}`, turns: 8 }));
    const [uploads, reads] = await Promise.all([
      Promise.all([...logs.map((log) => gzipSync(log)), ...calls].map((body, index) => servers[index % 2].upload(body))),
      Promise.all(calls.map((_, index) => servers[0].request(index % 2 ? "/api/sessions" : "/api/overview"))),
    ]);
    expect(new Set(uploads.map(({ status }) => status))).toEqual(new Set([201]));
    expect(new Set(reads.map(({ status }) => status))).toEqual(new Set([200]));

    const sessions = async () => (await servers[1].request("/api/sessions")).body.sessions;
    await expect.poll(sessions, SOON).toMatchObject(Array(8).fill({ status: "healthy", turns: 8 }));
    const exported = await servers[1].request(`/api/sessions/${uploads[0].body.sessions[0].id}/export`);
    expect(exported.text).toBe((await read(logs[0])).exported);
    await Promise.all((await sessions()).map(({ id }) => servers[0].request(`/api/sessions/${id}`, { method: "DELETE" })));
    expect(await rowCounts(direct)).toEqual(NO_ROWS);
    for (const server of servers) expect(server.output()).not.toContain("failed");
  });

  test("a pooler that stops answering gives 503, also to the health check, and the server recovers by itself", async () => {
    const { pooler, start } = await pooled({ PREFIXSCOPE_DATABASE_TIMEOUT: "2" });
    const server = await start();
    const log = agentLog({ name: "frozen", turns: 3 });
    pooler.signal("SIGSTOP");
    const replies = await Promise.all([server.request("/api/health"), server.upload(log), server.upload(gzipSync(log))]);
    expect(replies).toMatchObject(Array(3).fill({ status: 503, body: { error: { code: "database_unavailable" } } }));
    pooler.signal("SIGCONT");
    await expect.poll(async () => (await server.request("/api/health")).status, SOON).toBe(200);
    await expect.poll(async () => (await server.upload(log)).body.sessions, SOON).toMatchObject([{ title: "frozen" }]);
  });
});
