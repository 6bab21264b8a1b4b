import { afterAll, beforeAll, expect, test } from "vitest";
import { sumBy } from "@/lib/base/maps";
import { SAMPLES } from "@/lib/samples/catalogue";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { sampleLog } from "@/test/support/sample-logs";
import { startServer, type TestServer } from "@/test/support/server";
import { clockStamp, RULES, singleCalls } from "@/test/support/single-calls";

/** The prompt cache on the overview, in the list and in the metrics. */

let server: TestServer;
const get = async (path: string) => (await server.request(path)).body;
const post = (log: string, tag: string) =>
  server.request(`/api/imports?name=log.jsonl&tag=${tag}`, { method: "POST", body: log });
const withoutTimes = (log: string) => log.replace(/"timestamp":\d+,/g, "");

beforeAll(async () => {
  server = await startServer({ env: { PREFIXSCOPE_METRICS_TOKEN: "scraper" } });
  const system = `Fix the bug.\n${RULES}`;
  const logs = {
    clock: singleCalls({ name: "clock", calls: 6, secondsApart: 20, stamp: clockStamp, day: 1 }).join(""),
    pauses: singleCalls({ name: "pauses", calls: 6, secondsApart: 600, day: 2, model: "claude-opus-5-5" }).join(""),
    burst: singleCalls({ name: "burst", calls: 6, secondsApart: 10, stamp: clockStamp, ttl: "1h", day: 3 }).join(""),
    busy: singleCalls({ name: "busy", calls: 20, secondsApart: 20, stamp: clockStamp, ttl: "1h", day: 4 }).join(""),
    effort: agentLog({
      name: "effort",
      turns: 5,
      day: 5,
      body: (turn) => ({ system, output_config: { effort: turn < 3 ? "high" : "low" } }),
    }),
    edit: agentLog({ name: "edit", turns: 5, day: 6, body: (turn) => ({ system: datedPrompt([3])(turn).system + RULES }) }),
  };
  for (const [tag, log] of Object.entries(logs)) await post(log, tag);
  for (const { id } of SAMPLES) await post(sampleLog(id, { id: `real-${id}` }), `sample-${id}`);
});
afterAll(() => server.stop());

test.each(["", "tag=pauses", "tag=clock", "tag=effort", "model=claude-opus-5-5", "effort=low", "from=2026-10-12&to=2026-10-15"])(
  "with the filter ?%s the causes and the remainder add up to the totals, which are those of the list",
  async (filter) => {
    const { totals, causes, remainder } = await get(`/api/overview?${filter}`);
    const { sessions } = await get(`/api/sessions?pageSize=200&${filter}`);
    expect(totals.rewrittenTokens + totals.missedTokens).toBeGreaterThan(0);
    for (const figure of ["rewrittenTokens", "missedTokens", "rewriteUsd", "missedUsd"]) {
      expect(sumBy([...causes, ...remainder], (row) => row[figure])).toBeCloseTo(totals[figure], 4);
      expect(sumBy(sessions, ({ cost }) => cost[figure])).toBeCloseTo(totals[figure], 4);
    }
  },
);

test("a finding that harms no thinking is a cause if it has a cost", async () => {
  const { causes, totals } = await get("/api/overview?tag=effort");
  expect(causes).toMatchObject([{ cause: "effort_changed", rewrittenTokens: totals.rewrittenTokens, blocksLost: 0 }]);
  expect(totals.rewrittenTokens).toBeGreaterThan(0);
});

test("the remainder is named, and leads to its sessions", async () => {
  const { causes, remainder } = await get("/api/overview?tag=pauses");
  expect(causes).toEqual([]);
  expect(remainder).toMatchObject([{ reason: "cache_expired", label: "The cache had expired", sessions: 5 }]);
  expect((await get("/api/sessions?tag=pauses&reason=cache_expired")).total).toBe(5);
  expect((await get("/api/overview/filters")).reasons).toContainEqual({
    reason: "cache_expired",
    label: "The cache had expired",
  });
});

test("missed reads count as waste, in the order of the causes and of the list", async () => {
  const { causes } = await get("/api/overview?from=2026-10-14&to=2026-10-16");
  expect(causes.map(({ cause }) => cause).toSorted()).toEqual(["cache_prefix_varies", "effort_changed", "system_changed"]);
  expect(causes[0].cause).toBe("cache_prefix_varies");
  const { sessions } = await get("/api/sessions?tag=clock&sort=cost&order=asc");
  expect(sessions.map(({ cost }) => cost.missedTokens > 0)).toEqual([false, false, true, true, true, true]);
});

test("a lifetime is advised where it saves enough, but not from under 5 minutes of traffic", async () => {
  const [pauses, burst, busy] = await Promise.all(["pauses", "burst", "busy"].map((tag) => get(`/api/overview?tag=${tag}`)));
  expect(pauses.lifetimeAdvice.savedUsd).toBeGreaterThan(0);
  expect(busy.lifetimeAdvice).toMatchObject({ policy: "5m" });
  const [asLogged, fiveMinutes] = burst.cache.policies;
  expect(fiveMinutes.inputUsd).toBeLessThan(0.9 * asLogged.inputUsd);
  expect(burst.lifetimeAdvice).toBeNull();
});

test("a session without times is in no lifetime's cost, the logged one included, and is counted", async () => {
  await post(singleCalls({ name: "timed", calls: 3, secondsApart: 600, day: 8 }).join(""), "mixed");
  const before = (await get("/api/overview?tag=mixed")).cache;
  await post(withoutTimes(agentLog({ name: "untimed", turns: 3 })), "mixed");
  const { cache, totals } = await get("/api/overview?tag=mixed");
  expect(cache).toMatchObject({ policies: before.policies, timedSessions: 3, untimedSessions: 1 });
  expect(totals.sessions).toBe(4);
});

test("the metrics give rewrites and missed reads by cause, and count only causes that harm thinking as such", async () => {
  const { text } = await server.request("/api/metrics", { headers: { authorization: "Bearer scraper" } });
  const sumSeries = (name: string) =>
    sumBy([...text.matchAll(new RegExp(`^prefixscope_${name}{.*} (\\d+)$`, "gm"))], (line) => +line[1]);
  const { totals } = await get("/api/overview");
  expect(sumSeries("estimated_missed_cache_tokens")).toBe(totals.missedTokens);
  expect(sumSeries("cache_rewritten_tokens") + sumSeries("other_cache_rewritten_tokens")).toBe(totals.rewrittenTokens);
  expect(text).toMatch(/^prefixscope_cause_sessions{cause="system_changed"/m);
  expect(text).not.toMatch(/^prefixscope_cause_sessions{.*severity="(note|lint)"/m);
});

test("the sums fall back to nothing when their sessions are deleted", async () => {
  const before = await get("/api/overview");
  const { sessions } = (await post(singleCalls({ name: "gone", calls: 5, secondsApart: 600, day: 2 }).join(""), "gone")).body;
  expect((await get("/api/overview")).cache).not.toEqual(before.cache);
  for (const { id } of sessions) {
    await server.request(`/api/sessions/${id}`, { method: "DELETE" });
    // Reading the overview has the sessions after the deleted one summarised again.
    await get("/api/overview");
  }
  expect(await get("/api/overview")).toEqual(before);
});
