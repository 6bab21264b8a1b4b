import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { createMigratedDatabase, withDatabase } from "@/test/support/database";
import { read } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import {
  NO_ROWS,
  pinUploadPath,
  query,
  rowCounts,
  slowUpload,
  TWO_STAGED_UPLOADS,
  UPLOAD_PATHS,
  uploadStaged,
} from "@/test/support/stored";

async function setUp() {
  const database = await createMigratedDatabase();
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

test("an acknowledged upload, small or staged, is whole after kill -9", async () => {
  const { start } = await setUp();
  const logs = UPLOAD_PATHS.map((path) => agentLog({ name: path, turns: 30, body: datedPrompt([10]) }));
  let server = await start(TWO_STAGED_UPLOADS);
  // The server is killed after each upload, because a later commit would flush an earlier one to disk too.
  for (const [index, path] of UPLOAD_PATHS.entries()) {
    const { upload } = await pinUploadPath(server, path);
    const { id } = (await upload(logs[index])).body.sessions[0];
    await server.stop("SIGKILL");
    server = await start(TWO_STAGED_UPLOADS);
    expect((await server.request(`/api/sessions/${id}/export`)).text).toBe((await read(logs[index])).exported);
  }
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

describe("a deletion that races an upload of the same content", () => {
  let server: TestServer;
  beforeAll(async () => {
    server = await startServer({ env: TWO_STAGED_UPLOADS });
  });
  afterAll(() => server.stop());

  test.each(UPLOAD_PATHS)("leaves a %s upload whole", async (path) => {
    const { upload, release } = await pinUploadPath(server, path);
    onTestFinished(release);
    for (let round = 0; round < 8; round++) {
      const lines = [...agentLines({ name: `${path} race ${round}`, turns: 40 })];
      const { id } = (await upload(lines.slice(0, 20).join(""))).body.sessions[0];
      const last = lines.at(-1);
      const deleted = new Promise((later) => setTimeout(later, round * 6)).then(() =>
        server.request(`/api/sessions/${id}`, { method: "DELETE" }),
      );
      await Promise.all([upload(last), deleted]);
      // A deletion that comes second takes the new request too. Either way, what is stored must be whole.
      const { sessions } = (await upload(last)).body;
      expect((await server.request(`/api/sessions/${sessions[0].id}/export`)).text).toBe((await read(last)).exported);
    }
  });
});

/**
 * The dangerous moment for a deletion is while an upload writes its new texts: staging has decided to rely on stored content, and
 * no request row points at that content yet. These triggers draw that moment out, and make a deletion fail at any other.
 */
const DELETE_ONLY_DURING_STAGING = [
  `create function pause() returns trigger language plpgsql as $$ begin
    if length(new.text) > 100000 then perform pg_sleep(0.1); end if;
    return new;
  end $$`,
  "create trigger pause before insert on contents for each row execute function pause()",
  `create function require_staging() returns trigger language plpgsql as $$ begin
    if not exists (select from import_holds) then raise 'No import holds any content.'; end if;
    if not exists (select from contents where length(text) > 100000) then raise 'No new text is staged yet.'; end if;
    if exists (select from requests) then raise 'Request rows are staged already.'; end if;
    return old;
  end $$`,
  "create trigger require_staging before delete on sessions for each row execute function require_staging()",
];

test.each([
  ["continues the deleted session, so that only `import_holds` keeps its history", 19],
  ["repeats the deleted session, so that its duplicates must be staged after all", 0],
])("a deletion in the middle of staging leaves an upload whole that %s", async (_, firstLine) => {
  const { database, start } = await setUp();
  await withDatabase(database, async () => {});
  for (const statement of DELETE_ONLY_DURING_STAGING) await query(database, statement);
  const server = await start();
  // Each of the nine large tool results is staged in a transaction of its own.
  const lines = [...agentLines({ name: "held", turns: 20, result: (turn) => String(turn).repeat(turn > 10 ? 150_000 : 1) })];
  const { id } = (await server.upload(lines.slice(0, 10).join(""))).body.sessions[0];

  const log = lines.slice(firstLine).join("");
  const deleteSession = async () => (await server.request(`/api/sessions/${id}`, { method: "DELETE" })).status;
  // Too early. The attempt also makes the server load the route, which would otherwise delay the next.
  expect(await deleteSession()).toBe(500);
  const [{ body }] = await Promise.all([
    uploadStaged(server, log),
    expect.poll(deleteSession, { interval: 10, timeout: 30_000 }).toBe(204),
  ]);
  expect(body).toMatchObject({ requests: 20 - firstLine, duplicates: 0 });
  const exported = (await server.request(`/api/sessions/${body.sessions[0].id}/export`)).text;
  // A diff of megabytes would take longer than the test.
  expect(exported === (await read(log)).exported, "the export equals the upload").toBe(true);
  await server.stop();
  expect(await query(database, "select from import_holds")).toEqual([]);
  expect(await rowCounts(database)).toMatchObject({ sessions: 1, requests: 20 - firstLine });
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
