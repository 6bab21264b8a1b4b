import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { agentLines, datedPrompt } from "@/test/support/agent-log";
import { createMigratedDatabase } from "@/test/support/database";
import { habitualRuns, playHabits } from "@/test/support/habitual-agents";
import { read } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { NO_ROWS, query, rowCounts } from "@/test/support/stored";
import { runCount } from "@/test/support/thoroughness";

/** Agents that post each call as it ends. */

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const listed = async (on = server) => (await on.request("/api/sessions?pageSize=200")).body.sessions;
const remove = (id: string, on = server) => on.request(`/api/sessions/${id}`, { method: "DELETE" });
const exported = async (id: string, on = server) => (await on.request(`/api/sessions/${id}/export`)).text;
const asExported = async (lines: string[]) => (await read(lines.join(""))).exported;
async function clear() {
  for (const { id } of await listed()) await remove(id);
}
afterEach(clear);

/** Uploads each line by itself, and returns the id of the last line's session. */
async function postEach(lines: string[], on = server) {
  let id = "";
  for (const line of lines) id = (await on.upload(line)).body.sessions[0].id;
  return id;
}

test("calls that arrive together are each stored once, in their own session, with their own tags and reply", async () => {
  const agents = Array.from({ length: 12 }, (_, n) => [
    ...agentLines({ name: `agent ${n}`, turns: 6, body: datedPrompt(n % 3 === 0 ? [4] : []) }),
  ]);
  const post = (line: string, n: number) =>
    server.request(`/api/imports?name=${n}.jsonl&tag=agent-${n}`, { method: "POST", body: line });
  await Promise.all(
    agents.map(async (lines, n) => {
      for (const line of lines) {
        const [one, copy, useless] = await Promise.all([post(line, n), post(line, n), post('{"level":"info"}', n)]);
        expect([one.body.requests + copy.body.requests, useless.status]).toEqual([1, 422]);
        expect([one.body.name, one.body.sessions.length, copy.body.sessions[0].id]).toEqual([
          `${n}.jsonl`,
          1,
          one.body.sessions[0].id,
        ]);
      }
    }),
  );
  const outline = async () =>
    (await listed()).map(({ tags, file, status, turns }) => `${tags} ${file} ${status} ${turns}`).sort();
  await expect
    .poll(outline)
    .toEqual(agents.map((_, n) => `agent-${n} ${n}.jsonl ${n % 3 === 0 ? "broken" : "healthy"} 6`).sort());
  for (const { id, title } of await listed()) {
    const n = Number(title.slice(6));
    const tagged = agents[n].map((line) => `${JSON.stringify({ ...JSON.parse(line), prefixscope: { tags: [`agent-${n}`] } })}\n`);
    expect(await exported(id)).toBe(await asExported(tagged));
  }
  expect((await server.request("/api/overview?tag=agent-3")).body.totals).toMatchObject({ sessions: 1, turns: 6 });
});

test("the reply to a call is what its import says later", async () => {
  const lines = [...agentLines({ name: "reply", turns: 2 })];
  await postEach(lines.slice(0, 1));
  const { body } = await server.upload(`${lines.join("")}{"cut`);
  expect(body).toMatchObject({ requests: 1, duplicates: 1, problems: [{ line: 3 }] });
  const { sessions, ...stored } = (await server.request(`/api/imports/${body.id}`)).body;
  expect(body).toMatchObject({ ...stored, sessions: [{ id: sessions[0].id, title: "reply" }] });
});

test("an agent that goes on after its session was deleted is stored whole, whatever the server remembers", async () => {
  const lines = [...agentLines({ name: "deleted", turns: 5 })];
  await remove(await postEach(lines.slice(0, 3)));
  expect(await exported(await postEach(lines.slice(3)))).toBe(await asExported(lines.slice(3)));
});

test("a session that is opened as it grows shows what one upload of it shows", async () => {
  const viewOf = async (id: string) => {
    const { id: _, revision, requests, ...view } = (await server.request(`/api/sessions/${id}`)).body;
    return { ...view, requests: requests.map(({ anchor, ...request }) => request) };
  };
  const live = { stubSignatures: false, noReplies: false, noTimes: false, newestFirst: false };
  const property = fc.asyncProperty(habitualRuns, async (run) => {
    const turns = run.turns.map((turn) => ({
      move: turn.move?.[0] === "removeTurn" ? null : turn.move,
      shape: turn.shape === 3 ? 4 : turn.shape,
    }));
    const lines = playHabits({ ...run, ...live, turns });
    for (const line of lines) await viewOf(await postEach([line]));
    const grown = await Promise.all((await listed()).map(({ id }) => viewOf(id)));
    await clear();
    await server.upload(gzipSync(lines.join("")));
    expect(grown).toEqual(await Promise.all((await listed()).map(({ id }) => viewOf(id))));
  });
  await fc.assert(property.afterEach(clear), { seed: 15, numRuns: runCount(4), endOnFailure: true });
}, 180_000);

describe.each([
  ["call by call", postEach],
  ["as one file", async (lines, on) => (await on.upload(gzipSync(lines.join("")))).body.sessions[0].id],
])("an agent that rewrites its first message on every turn, sent %s", (_, send) => {
  const TURNS = 60;
  const opening = (words: string) =>
    [...agentLines({ name: "rewriter", turns: TURNS, api: "silent" })].map((line, turn) =>
      line.replace('"content":"rewriter"', `"content":"${words} at step ${turn}"`),
    );

  test("is stored in a line with its turns, opens whole on another start, and leaves nothing", async () => {
    const database = await createMigratedDatabase();
    const withServer = async (work) => {
      const own = await startServer({ database });
      return work(own).finally(() => own.stop());
    };
    try {
      const lines = opening("Fix it");
      const id = await withServer((own) => send(lines, own));
      expect((await rowCounts(database)).message_nodes).toBeLessThan(5 * TURNS);
      await withServer(async (own) => {
        expect(await exported(id, own)).toBe(await asExported(lines));
        expect((await own.upload(lines.at(-1))).body).toMatchObject({ requests: 0, sessions: [{ id }] });
        await remove(id, own);
      });
      expect(await rowCounts(database)).toEqual(NO_ROWS);

      // Two runs that open with their own words and then resend the same examples.
      const examples = Array.from({ length: 20 }, (_, n) => ({ role: "user", content: `Example ${n}` }));
      const [secret, other] = ["secret", "other"].map((words) =>
        [1, 2, 3, 4].map((n) => {
          const body = {
            model: "claude-fable-5-1",
            max_tokens: 9,
            messages: [{ role: "user", content: `${words} ${n}` }, ...examples],
          };
          return `${JSON.stringify({ session: words, request: { body } })}\n`;
        }),
      );
      await withServer(async (own) => {
        const gone = await send(secret, own);
        const kept = await send(other, own);
        await remove(gone, own);
        expect(await exported(kept, own)).toBe(await asExported(other));
      });
      expect(await query(database, "select from requests where chains is not null")).not.toEqual([]);
      expect(await query(database, "select text from contents where text like '%secret%'")).toEqual([]);
    } finally {
      await database.remove();
    }
  }, 120_000);
});
