import { expect, onTestFinished, test } from "vitest";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { createDatabase } from "@/test/support/database";
import { read } from "@/test/support/read";
import { startServer } from "@/test/support/server";
import { NO_ROWS, query, rowCounts, slowUpload } from "@/test/support/stored";

async function setUp() {
  const database = await createDatabase();
  const started = [];
  onTestFinished(async () => {
    for (const server of started) await server.stop();
    await database.remove();
  });
  const start = async (env = {}) => {
    started.push(await startServer({ database, env }));
    return started.at(-1);
  };
  return { database, start };
}

const LOG = agentLog({ name: "kept", turns: 30, body: datedPrompt([10]) });

test("an acknowledged upload is whole after kill -9", async () => {
  const { start } = await setUp();
  const first = await start();
  const { id } = (await first.upload(LOG)).body.sessions[0];
  await first.stop("SIGKILL");
  const second = await start();
  expect((await second.request(`/api/sessions/${id}/export`)).text).toBe((await read(LOG)).exported);
});

test("SIGTERM lets a running upload finish", async () => {
  const { start } = await setUp();
  const server = await start();
  const upload = slowUpload(server);
  upload.sending.write(LOG.slice(0, 50_000));
  await expect.poll(upload.bytesRead, { timeout: 20_000 }).toBeGreaterThan(0);
  const stopped = server.stop();
  await expect.poll(() => server.request("/api/health").catch(() => "closed")).toBe("closed");
  upload.sending.end(LOG.slice(50_000));
  expect(await upload.reply).toMatchObject({ status: 201, body: { requests: 30 } });
  expect(await stopped).toBe(0);
});

test("each distinct message is stored once, and deletion leaves only what another session uses", async () => {
  const { database, start } = await setUp();
  const other = agentLog({ name: "other", turns: 2, body: datedPrompt([]) });
  let server = await start();
  const [{ id }, { id: otherId }] = (await server.upload(LOG + other)).body.sessions;
  const { token } = (await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level: "full" } })).body;
  await server.stop();
  // Of 904 messages sent, 62 differ. Then 32 replies, two prompts, one tool list and one set of parameters.
  expect(await rowCounts(database)).toMatchObject({ message_nodes: 62, contents: 62 + 32 + 4 });

  server = await start();
  expect((await server.request(`/api/sessions/${id}`, { method: "DELETE" })).status).toBe(204);
  expect((await server.request(`/api/sessions/${id}`)).status).toBe(404);
  expect((await server.request(`/api/shared/${token}`)).status).toBe(404);
  expect((await server.request(`/api/sessions/${otherId}/export`)).text).toBe((await read(other)).exported);
  await server.request(`/api/sessions/${otherId}`, { method: "DELETE" });
  await server.stop();
  expect(await rowCounts(database)).toEqual(NO_ROWS);
});

test("a deletion beside an import of the same content leaves that import whole", async () => {
  const server = await (await setUp()).start();
  for (let round = 0; round < 8; round++) {
    const lines = [...agentLines({ name: `race ${round}`, turns: 40 })];
    const { id } = (await server.upload(lines.slice(0, 20).join(""))).body.sessions[0];
    const last = lines.at(-1);
    const deleted = new Promise((later) => setTimeout(later, round * 6)).then(() =>
      server.request(`/api/sessions/${id}`, { method: "DELETE" }),
    );
    const [{ status }] = await Promise.all([server.upload(last), deleted]);
    expect(status).toBe(201);
    // The deletion takes the new request too where it came second. Either way, what is stored must be whole.
    const { sessions } = (await server.upload(last)).body;
    expect((await server.request(`/api/sessions/${sessions[0].id}/export`)).text).toBe((await read(last)).exported);
  }
});

test("retention removes old sessions, and stale verdicts are derived anew", async () => {
  const { database, start } = await setUp();
  let server = await start();
  const [old, recent] = (await server.upload(LOG + agentLog({ name: "recent", turns: 3, body: datedPrompt([2]) }))).body.sessions;
  await server.stop();
  await query(database, `update sessions set updated_at = now() - interval '8 days' where id = '${old.id}'`);
  await query(database, `update sessions set derived_version = '0.old', title = 'stale' where id = '${recent.id}'`);
  server = await start({ PREFIXSCOPE_RETENTION_DAYS: "7" });
  await expect
    .poll(async () => (await server.request("/api/sessions")).body.sessions, { timeout: 20_000 })
    .toMatchObject([{ id: recent.id, title: "recent", status: "broken" }]);
  expect((await server.request("/api/overview")).body.causes).toMatchObject([{ sessions: 1 }]);
});
