import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { formatGapLine, toSessionClue } from "@/lib/log/gaps";
import { type Chat, chatLines, chatRecords } from "@/test/support/chat-log";
import { createMigratedDatabase } from "@/test/support/database";
import { jsonLines } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { query } from "@/test/support/stored";
import { callsOf, genAi, otlp, withAttribute } from "@/test/support/traces";

/** One session id for all calls, such as "prod". That id adds conversations to a session only up to 1,000 requests. */

const SOON = { timeout: 40_000, interval: 200 };

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

/** Returns the ids of the sessions that hold these lines. Each is tagged with its session id. */
async function post(session: string, lines: Iterable<string>, on = server) {
  const { body } = await on.request(`/api/imports?tag=${session}`, { method: "POST", body: [...lines].join("") });
  return body.sessions.map(({ id }) => id);
}
const postRecord = async (record, on = server) => (await post(record.session, [jsonLines([record])], on))[0];
const postChat = async (chat: Chat, on = server) => (await post(chat.session, [jsonLines(chatRecords(chat))], on))[0];
const fill = (session: string, chats: number, on = server) => post(session, chatLines(chats, { name: session, session }), on);

/** The requests, conversations and status of each session, largest first. */
async function expectParts(session: string, parts: [number, number, string][], on = server) {
  const outline = async () => {
    const { sessions } = (await on.request(`/api/sessions?tag=${session}&sort=turns`)).body;
    return sessions.map(({ requests, conversations, status }) => [requests, conversations, status]);
  };
  await expect.poll(outline, SOON).toEqual(parts);
}

test("single calls fill a session and begin the next, and each later turn joins its own conversation", async () => {
  const session = "posted";
  const [first] = await fill(session, 499);
  const long = chatRecords({ name: "long", session, turns: 14, editAt: 14, second: 600 });
  for (const record of long.slice(0, 2)) expect(await postRecord(record)).toBe(first);
  const late = chatRecords({ name: "late", session, turns: 3, second: 600 });
  const second = await postRecord(late[0]);
  expect(second).not.toBe(first);

  // After these, all of the id's latest requests are in the full session.
  for (const record of long.slice(2)) expect(await postRecord(record)).toBe(first);
  const together = Array.from({ length: 10 }, (_, n) => postChat({ name: `together ${n}`, session, second: 700 }));
  expect(new Set(await Promise.all(together))).toEqual(new Set([second]));
  for (const record of [late[2], late[1]]) expect(await postRecord(record)).toBe(second);
  await expectParts(session, [
    [1012, 500, "broken"],
    [23, 11, "healthy"],
  ]);
});

test("one large file is divided between conversations, and uploading it again when it has grown moves nothing", async () => {
  const session = "file";
  const long = chatRecords({ name: "long in file", session, turns: 4, editAt: 4 }).map((record) => jsonLines([record]));
  const lines = [...long.slice(0, 2), ...chatLines(1100, { name: session, session })];
  const ids = await post(session, [...lines, long[2]]);
  expect(await post(session, [...lines, ...long.slice(2), ...chatLines(2, { name: "more", session, second: 2000 })])).toEqual(
    ids,
  );
  const { sessions } = (await server.request(`/api/sessions?tag=${session}`)).body;
  expect(sessions).toHaveLength(3);
  await expect
    .poll(async () => Promise.all(ids.map(async (id) => (await server.request(`/api/sessions/${id}`)).body)), SOON)
    .toMatchObject([1000, 1000, 208].map((length, n) => ({ requests: { length }, status: n === 0 ? "broken" : "healthy" })));
});

test("spans are divided in the same way", async () => {
  const session = "traced";
  const send = async (records) => {
    const spans = callsOf({ log: { records } }).map((call) => withAttribute(genAi(call), "session.id", session));
    expect((await server.request("/v1/traces", { method: "POST", json: otlp(spans, { "service.name": session }) })).status).toBe(
      200,
    );
  };
  const chats = Array.from({ length: 510 }, (_, n) => chatRecords({ name: `traced ${n}`, second: n }));
  await send(chats.slice(0, 400).flat());
  await send(chats.slice(400).map(([opening]) => opening));
  await send(chats.slice(400).map(([, sequel]) => sequel));
  const more = Array.from({ length: 3 }, (_, n) => chatRecords({ name: `traced later ${n}`, second: 600 }));
  await send(more.flat());
  await expectParts(session, [
    [1020, 510, expect.any(String)],
    [6, 3, expect.any(String)],
  ]);
});

test("a conversation that no signature holds together is not cut where a session is full", async () => {
  const session = "weak";
  const [first] = await fill(session, 499);
  const unanswered = chatRecords({ name: "unanswered", session, second: 600 }).map(({ response, ...record }) => record);
  const [opening, rewritten] = chatRecords({ name: "rewritten", session, second: 600 });
  const [question, reply] = rewritten.request.body.messages;
  question.content = "Another question";
  reply.content = `Earlier you said: ${reply.content[1].text}`;

  for (const record of [unanswered[0], opening]) expect(await postRecord(record)).toBe(first);
  expect(await post(session, chatLines(10, { name: "between", session, second: 600 }))).not.toContain(first);
  for (const record of [unanswered[1], rewritten]) expect(await postRecord(record)).toBe(first);
});

test("a lost call that shows only the id is a doubt in all of its sessions", async () => {
  const session = "doubted";
  await fill(session, 510);
  await post(session, [formatGapLine({ reason: "calls_dropped", count: 1, clues: [toSessionClue(session)], ongoing: true })]);
  await expectParts(session, [
    [1000, 500, "unknown"],
    [20, 10, "unknown"],
  ]);
});

test("an oversized session of an earlier release opens whole and stops growing, and retention ends old parts", async () => {
  const session = "prod";
  const database = await createMigratedDatabase();
  onTestFinished(() => database.remove());
  const earlier = await startServer({ database });
  const [oversized, absorbed] = await fill(session, 520, earlier);
  const trickle = await postChat({ name: "first of a trickle", session: "trickle" }, earlier);
  await earlier.stop();
  for (const statement of [
    `update session_requests set session_id = '${oversized}' where session_id = '${absorbed}'`,
    "delete from session_parts",
    `delete from sessions where id = '${absorbed}'`,
    "update sessions set created_at = now() - interval '8 days', updated_at = now() - interval '6 days'",
  ])
    await query(database, statement);

  const upgraded = await startServer({ database, env: { PREFIXSCOPE_RETENTION_DAYS: "7" } });
  const next = await postChat({ name: "after the upgrade", session, second: 900 }, upgraded);
  const nextOfTrickle = await postChat({ name: "second of a trickle", session: "trickle" }, upgraded);
  expect((await upgraded.request(`/api/sessions/${oversized}`)).body.requests).toHaveLength(1040);
  expect(new Set([oversized, next, trickle, nextOfTrickle]).size).toBe(4);
  await upgraded.stop();

  const later = await startServer({ database, env: { PREFIXSCOPE_RETENTION_DAYS: "5" } });
  onTestFinished(() => later.stop());
  await expect
    .poll(async () => (await later.request("/api/sessions/ids")).body.sessions.map(({ id }) => id).sort(), SOON)
    .toEqual([next, nextOfTrickle].sort());
  expect(await postChat({ name: "after retention", session, second: 1000 }, later)).toBe(next);
}, 120_000);
