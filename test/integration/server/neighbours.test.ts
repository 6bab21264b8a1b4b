import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { database } from "@/db/connection";
import { withExclusiveStoreLock } from "@/db/locks";
import { groupBy, sumBy } from "@/lib/base/maps";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { listMemoisedRowIds } from "@/lib/server/neighbours/neighbourhoods";
import { summariseSessions } from "@/lib/server/sessions/analysis-tasks";
import { removeSessions } from "@/lib/server/sessions/delete-session";
import { forgetDeleted } from "@/lib/server/sessions/forget-deleted";
import { listCachedRowIds } from "@/lib/server/sessions/session-cache";
import { agentLines } from "@/test/support/agent-log";
import { createMigratedDatabase, POSTGRES_URL, withDatabase } from "@/test/support/database";
import { judge } from "@/test/support/judge";
import { sampleLog } from "@/test/support/sample-logs";
import { startServer, type TestServer } from "@/test/support/server";
import { clockStamp, RULES, type Service, singleCalls } from "@/test/support/single-calls";
import { query } from "@/test/support/stored";

/** Faults of the prompt cache that show only between sessions. Each test keeps to a tag of its own. */

const SOON = { timeout: 20_000 };

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const get = async (path: string, on = server) => (await on.request(path)).body;

/** Returns the id of the upload's first session. */
async function post(log: string, tags: string, on = server): Promise<string> {
  const params = new URLSearchParams(tags.split(",").map((tag) => ["tag", tag]));
  const { status, text, body } = await on.request(`/api/imports?name=calls.jsonl&${params}`, { method: "POST", body: log });
  expect(status, text).toBe(201);
  return body.sessions[0].id;
}

async function postEach(lines: string[], tags: string) {
  const ids = [];
  for (const line of lines) ids.push(await post(line, tags));
  return ids;
}

async function loadFigures(tag: string, on = server) {
  const { totals, causes, remainder, cache, lifetimeAdvice } = await get(`/api/overview?tag=${tag}`, on);
  const tokens = [
    ...causes.map((row) => [row.cause, row.rewrittenTokens + row.missedTokens]),
    ...remainder.map((row) => [row.reason, row.rewrittenTokens]),
  ];
  const { rewrittenTokens, missedTokens } = totals;
  const { policies, reads } = cache;
  return { rewrittenTokens, missedTokens, tokens: Object.fromEntries(tokens), policies, reads, advice: lifetimeAdvice?.policy };
}

/** What `check` says of the calls as one log, in the shape of `loadFigures`. */
async function checkFigures(lines: string[]) {
  const { rewrittenTokens, missedTokens, rewrites, cache } = (await judge(lines.join(""))).examination.figures;
  const tokens = [...rewrites.map((row) => [row.reason, row.tokens]), ...cache.missed.map((row) => [row.cause, row.tokens])];
  const policies = cache.policies.map((row) => ({ ...row, inputUsd: expect.closeTo(row.inputUsd, 4) }));
  const advice = cache.advice?.policy;
  return { rewrittenTokens, missedTokens, tokens: Object.fromEntries(tokens), policies, reads: cache.reads, advice };
}

/** The second call is the first to miss a read, and one miss is no habit. Its session cannot know of the calls that follow. */
function leaveOutSecondCall(figures: Awaited<ReturnType<typeof checkFigures>>, cause: string, calls: number) {
  const remaining = (figures.missedTokens * (calls - 2)) / (calls - 1);
  const missedTokens = expect.closeTo(remaining, -1);
  return { ...figures, missedTokens, tokens: { [cause]: missedTokens } };
}

const listCauses = async (id: string) => (await get(`/api/sessions/${id}`)).findings.map(({ cause }) => cause);

const DELIVERIES: Record<string, (lines: string[], tag: string) => Promise<unknown>> = {
  "one by one": postEach,
  "last first": (lines, tag) => postEach(lines.toReversed(), tag),
  "at once": (lines, tag) => Promise.all(lines.map((line) => post(line, tag))),
  "in one file": (lines, tag) => post(lines.join(""), tag),
};

describe.each<[string, Omit<Service, "name" | "calls">]>([
  ["cache_prefix_varies", { secondsApart: 20, stamp: clockStamp }],
  ["cache_marker_after_varying", { secondsApart: 20, marker: "message" }],
  ["cache_marker_missing", { secondsApart: 20, marker: "none" }],
  ["cache_parallel_writes", { secondsApart: 0 }],
  ["cache_parallel_writes", { secondsApart: 0.08 }],
  ["cache_expired", { secondsApart: 600 }],
])("%s between single calls %j", (cause, service) => {
  test.each(Object.keys(DELIVERIES))("has the figures of `check` when they arrive %s", async (delivery) => {
    const tag = `${cause} ${service.secondsApart} ${delivery}`;
    const lines = singleCalls({ name: tag, calls: 12, ...service });
    const checked = await checkFigures(lines);
    expect(Object.keys(checked.tokens)).toEqual([cause]);
    await DELIVERIES[delivery](lines, tag);
    const expected = checked.missedTokens > 0 ? leaveOutSecondCall(checked, cause, 12) : checked;
    await expect.poll(() => loadFigures(tag), SOON).toEqual(expected);
    expect((await get(`/api/overview?tag=${tag}`)).statuses).toMatchObject({ untested: 12 });
  });
});

test("a well-cached service gets no cause and no advice, and every read is predicted", async () => {
  await postEach(singleCalls({ name: "healthy", calls: 12, secondsApart: 60 }), "healthy");
  const figures = await loadFigures("healthy");
  expect(figures).toMatchObject({ reads: { judged: 12, agreed: 12 }, advice: undefined });
  expect(figures.tokens).toEqual({});
});

test("a file whose calls fall between hundreds of stored ones corrects them all", async () => {
  const lines = singleCalls({ name: "interleaved", calls: 640, secondsApart: 200 });
  for (const half of [0, 1]) await post(lines.filter((_, index) => index % 2 === half).join(""), "interleaved");
  await expect.poll(() => loadFigures("interleaved"), { timeout: 60_000 }).toMatchObject({ reads: { agreed: 640, warm: 0 } });
});

test.runIf(POSTGRES_URL)("two servers that take the calls in turns come to the same figures", async () => {
  const second = await startServer({ database: server.database });
  try {
    const lines = singleCalls({ name: "two servers", calls: 40, secondsApart: 600 });
    await Promise.all(lines.map((line, index) => post(line, "two", index % 2 === 0 ? server : second)));
    await expect.poll(() => loadFigures("two"), SOON).toEqual(await checkFigures(lines));
  } finally {
    await second.stop();
  }
});

test("only sessions with the same set of tags are compared, and tagging moves a session", async () => {
  const lines = singleCalls({ name: "tags", calls: 4, secondsApart: 600 });
  await post(lines[0], "red,blue");
  const [sameSet, subset] = [await post(lines[1], "blue,red"), await post(lines[2], "red")];
  const listRewritten = async () =>
    (await get("/api/sessions?tag=red&reason=cache_expired&order=asc")).sessions.map(({ id }) => id);
  expect(await listRewritten()).toEqual([sameSet]);

  await server.request("/api/sessions/tag", { method: "POST", json: { ids: [subset], addTags: ["blue"] } });
  await expect.poll(listRewritten, SOON).toEqual([sameSet, subset]);
  await server.request(`/api/sessions/${sameSet}`, { method: "PATCH", json: { tags: ["red"] } });
  await expect.poll(listRewritten, SOON).toEqual([subset]);
});

test("calls to another model do not crowd out a session's neighbours", async () => {
  const lines = singleCalls({ name: "rare", calls: 2, secondsApart: 600 });
  const others = singleCalls({ name: "frequent", calls: 20, secondsApart: 20, model: "claude-opus-5-5" });
  await post([...lines, ...others].join(""), "models");
  expect(await loadFigures("models")).toMatchObject({ tokens: { cache_expired: (await checkFigures(lines)).rewrittenTokens } });
});

test("a run of `prefixscope test` is no neighbour of real traffic", async () => {
  const [first, second] = singleCalls({ name: "test run", calls: 2, secondsApart: 600 });
  const record = JSON.parse(first);
  record.response.headers = { "request-id": "req_synthetic_1" };
  await postEach([JSON.stringify(record), second], "run");
  await expect.poll(() => get("/api/overview?tag=run"), SOON).toMatchObject({ totals: { sessions: 1, rewrittenTokens: 0 } });
});

test("each built-in sample has the figures of its own log, although some share a prompt", async () => {
  const { sessions } = (await server.request("/api/samples", { method: "POST" })).body;
  for (const [sample, ofSample] of groupBy(sessions, ({ sample }) => sample)) {
    const { rewrittenTokens } = (await judge(sampleLog(sample))).examination.figures;
    const views = await Promise.all(ofSample.map(({ id }) => get(`/api/sessions/${id}`)));
    expect([sample, sumBy(views, ({ cost }) => cost.rewrittenTokens)]).toEqual([sample, rewrittenTokens]);
  }
});

test("a long conversation keeps the shared entry alive for the next, although its first request is long past", async () => {
  const system = [{ type: "text", text: `Long.\n${RULES}`, cache_control: { type: "ephemeral" } }];
  const long = [...agentLines({ name: "long", turns: 90, body: () => ({ system }) })];
  const next = JSON.parse([...agentLines({ name: "next", turns: 1, body: () => ({ system }) })][0]);
  next.timestamp = JSON.parse(long.at(-1)).timestamp + 60_000;
  const explainRewrite = async (id: string) => (await get(`/api/sessions/${id}`)).cost.rewrites.map(({ reason }) => reason);

  await post(long.slice(0, 5).join(""), "long");
  const id = await post(JSON.stringify(next), "long");
  expect(await explainRewrite(id)).toEqual(["cache_expired"]);
  await post(long.slice(5).join(""), "long");
  await expect.poll(() => explainRewrite(id), SOON).toEqual(["cache_unexplained"]);
});

test("a server that has just started reads the neighbours from the database, short and long alike", async ({
  onTestFinished,
}) => {
  const store = await createMigratedDatabase();
  let own = await startServer({ database: store });
  onTestFinished(async () => {
    await own.stop();
    await store.remove();
  });
  const system = [{ type: "text", text: `Resumed.\n${RULES}`, cache_control: { type: "ephemeral" } }];
  const resumed = [...agentLines({ name: "resumed", turns: 60, body: () => ({ system }) })].slice(50);
  const calls = singleCalls({
    name: "restart",
    calls: 4,
    secondsApart: 20,
    stamp: clockStamp,
    model: "claude-fable-5-1",
    day: 1,
  });
  await post(resumed.join("") + calls.slice(0, 3).join(""), "restart", own);
  const id = await post(calls[3], "restart", own);
  const before = await get(`/api/sessions/${id}`, own);
  expect(before.findings).toMatchObject([{ cause: "cache_prefix_varies" }]);

  await own.stop();
  own = await startServer({ database: store });
  expect(await get(`/api/sessions/${id}`, own)).toEqual(before);
});

test("the screen has the summary's figures, and its revision goes up when a late call changes them", async () => {
  const lines = singleCalls({ name: "late", calls: 3, secondsApart: 20, stamp: clockStamp });
  const [, id] = await postEach([lines[0], lines[2]], "late");
  const { revision } = await get(`/api/sessions/${id}`);
  expect(await listCauses(id)).toEqual([]);

  await post(lines[1], "late");
  await expect.poll(() => listCauses(id), SOON).toEqual(["cache_prefix_varies"]);
  expect((await get(`/api/sessions/${id}/revision`)).revision).toBeGreaterThan(revision);
  const [listed] = (await get("/api/sessions?tag=late&sort=cost")).sessions;
  expect(listed).toMatchObject({ id, status: "untested", causes: [{ cause: "cache_prefix_varies", severity: "note" }] });
  expect((await get(`/api/sessions/${id}`)).cost).toMatchObject(listed.cost);
});

describe("a neighbour's text", () => {
  const NEIGHBOUR_TEXT = "Zebedee";

  /** Four calls, of which only the third has `NEIGHBOUR_TEXT`. The fourth is compared with it. */
  async function postCalls(tag: string, on = server) {
    const stamp = (call: number) => `Customer ${["Abel", "Boaz", NEIGHBOUR_TEXT, "Dinah"][call]} is calling.\n`;
    const ids = [];
    for (const line of singleCalls({ name: tag, calls: 4, secondsApart: 20, stamp })) ids.push(await post(line, tag, on));
    return { neighbourId: ids[2], id: ids[3] };
  }

  /** Every answer of the session screen, for a member's path or a share link's. */
  async function readScreen(path: string, on = server) {
    const queries = [
      ...["request", "raw", "repair"].map((kind) => ({ kind, requestIndex: 0 })),
      { kind: "edit", editIndex: 0 },
      { kind: "view", target: "claude-opus-5-5" },
      { kind: "transcript", requestIndex: 0, offset: 0, limit: 50 },
    ];
    const paths = [path, ...queries.map((q) => `${path}/query?${new URLSearchParams({ q: JSON.stringify(q) })}`)];
    return (await Promise.all(paths.map(async (one) => (await on.request(one)).text))).join("\n");
  }

  test("is shown to members, and is in no share link, export, report file, summary or preview", async () => {
    const { id } = await postCalls("shared");
    const path = `/api/sessions/${id}`;
    for (const level of ["structure", "edits", "full"]) {
      // The member's examination is in the cache when the others are asked for.
      expect(await readScreen(path)).toContain(NEIGHBOUR_TEXT);
      const { token } = (await server.request(`${path}/shares`, { method: "POST", json: { level } })).body;
      const texts = [await readScreen(`/api/shared/${token}`), (await server.request(`/s/${token}`)).text];
      for (const route of ["export", "report", "summary", "preview"]) {
        const { status, text } = await server.request(`${path}/${route}?level=${level}`);
        expect(status).toBe(200);
        if (level === "full" && (route === "report" || route === "export")) expect(text).toContain("Dinah");
        texts.push(text);
      }
      expect(texts.filter((text) => text.includes(NEIGHBOUR_TEXT))).toEqual([]);
      expect((await get(`/api/shared/${token}`)).findings).toEqual([]);
    }
  });

  test("is no longer served from the moment that its session is deleted", async () => {
    const { id, neighbourId } = await postCalls("deleted");
    expect(await readScreen(`/api/sessions/${id}`)).toContain(NEIGHBOUR_TEXT);
    const before = await loadFigures("deleted");
    await server.request(`/api/sessions/${neighbourId}`, { method: "DELETE" });
    expect(await readScreen(`/api/sessions/${id}`)).not.toContain(NEIGHBOUR_TEXT);
    await expect.poll(() => readScreen(`/api/sessions/${id}`), SOON).toContain("Boaz");
    expect((await loadFigures("deleted")).missedTokens).toBeLessThan(before.missedTokens);
  });

  test("is no longer served once retention has deleted its session", async ({ onTestFinished }) => {
    const store = await createMigratedDatabase();
    let own = await startServer({ database: store });
    onTestFinished(async () => {
      await own.stop();
      await store.remove();
    });
    const { id, neighbourId } = await postCalls("expired", own);
    expect(await readScreen(`/api/sessions/${id}`, own)).toContain(NEIGHBOUR_TEXT);
    await own.stop();
    await query(store, `update sessions set updated_at = now() - interval '2 days' where id = '${neighbourId}'`);
    own = await startServer({ database: store, env: { PREFIXSCOPE_RETENTION_DAYS: "1" } });
    await expect.poll(async () => (await own.request(`/api/sessions/${neighbourId}`)).status, SOON).toBe(404);
    expect(await readScreen(`/api/sessions/${id}`, own)).not.toContain(NEIGHBOUR_TEXT);
  });

  test("leaves the analysis thread's caches after its session is deleted", async ({ onTestFinished }) => {
    const store = await createMigratedDatabase();
    onTestFinished(() => store.remove());
    const own = await startServer({ database: store });
    const { id, neighbourId } = await postCalls("forgotten", own);
    await own.stop();
    const [{ row }] = await query(store, `select request_id::int as row from session_starts where session_id = '${neighbourId}'`);

    await withDatabase(store, async () => {
      const context = { database: database(), models: BUILT_IN_MODELS };
      await summariseSessions(context, [neighbourId, id]);
      await forgetDeleted(context, null);
      for (const held of [listCachedRowIds(), listMemoisedRowIds()]) expect(held).toContain(row);
      await withExclusiveStoreLock((tx) => removeSessions(tx, [neighbourId]));
      await forgetDeleted(context, null);
      expect(listCachedRowIds()).toEqual([]);
      expect(listMemoisedRowIds()).toHaveLength(2);
      expect(listMemoisedRowIds()).not.toContain(row);
    });
  });
});
