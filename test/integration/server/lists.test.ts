import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { startServer, type TestServer } from "@/test/support/server";

let server: TestServer;
const ids: Record<string, string> = {};
const get = async (path: string) => (await server.request(path)).body;
const titles = async (query: string) => (await get(`/api/sessions?${query}`)).sessions.map(({ title }) => title);

beforeAll(async () => {
  server = await startServer();
  const agents = [
    { name: "ant", turns: 4, day: 0, body: datedPrompt([3]) },
    { name: "bee", turns: 9, day: 1, body: datedPrompt([5]) },
    { name: "cat", turns: 3, day: 2, model: "claude-opus-5-5" },
    { name: "dog 100%", turns: 1, day: 3 },
  ];
  for (const agent of agents)
    ids[agent.name] = (await server.upload(agentLog(agent), `runs/day-${agent.day}.jsonl`)).body.sessions[0].id;
});
afterAll(() => server.stop());

/** The upload lasts only for the current test. */
async function stored(log: string, file?: string): Promise<string> {
  const { id } = (await server.upload(log, file)).body.sessions[0];
  onTestFinished(async () => void (await server.request(`/api/sessions/${id}`, { method: "DELETE" })));
  return id;
}
const patch = (id: string, json: object) => server.request(`/api/sessions/${id}`, { method: "PATCH", json });

test.each([
  ["", ["dog 100%", "cat", "bee", "ant"]],
  ["status=broken&sort=turns", ["bee", "ant"]],
  ["status=untested", ["dog 100%"]],
  ["model=claude-opus-5-5&effort=medium", ["cat"]],
  ["q=%25", ["dog 100%"]],
  ["q=BEE", ["bee"]],
  ["from=2026-10-11&to=2026-10-12&order=asc", ["bee", "cat"]],
  ["pageSize=3&page=2", ["ant"]],
  ["q=DAY-2", ["cat"]],
  ["q=runs/ bee", ["bee"]],
  ["sideCalls=fold", ["cat", "bee", "ant"]],
  ["sideCalls=fold&q=dog", ["dog 100%"]],
  ["sideCalls=only", ["dog 100%"]],
])("the list for ?%s", async (query, expected) => {
  expect(await titles(query)).toEqual(expected);
});

test("a wrong parameter is named", async () => {
  expect(await server.request("/api/sessions?status=fine")).toMatchObject({
    status: 400,
    body: { error: { code: "invalid_input" } },
  });
});

test("the same edit in two sessions is one row, whose figures are theirs and which leads to them", async () => {
  const [row, ...others] = (await get("/api/overview")).causes;
  const ant = await get(`/api/sessions/${ids.ant}`);
  const bee = await get(`/api/sessions/${ids.bee}`);
  expect(others).toEqual([]);
  expect(row).toMatchObject({
    cause: "system_changed",
    sessions: 2,
    blocksLost: 2 + 4,
    extraOutputTokens: ant.cost.extraOutputTokens + bee.cost.extraOutputTokens,
  });
  expect(await titles(`cause=${encodeURIComponent(row.fingerprint)}`)).toEqual(["bee", "ant"]);
});

test("a tag filters the list and the overview, until it is taken off", async () => {
  const tag = (tags: string[]) => server.request(`/api/sessions/${ids.bee}`, { method: "PATCH", json: { tags } });
  await tag(["prod"]);
  expect(await titles("tag=prod")).toEqual(["bee"]);
  expect((await get("/api/overview?tag=prod")).causes).toMatchObject([{ sessions: 1, blocksLost: 4 }]);
  await tag([]);
  expect((await get("/api/overview?tag=prod")).causes).toEqual([]);
});

test("a tag is searched as a title is, by any part and in any case", async () => {
  await patch(await stored(agentLog({ name: "tagged", turns: 2 })), { tags: ["Staging-EU", "v2"] });
  for (const q of ["staging", "ING-eu V2", "#stag", "#"]) expect(await titles(`q=${encodeURIComponent(q)}`)).toEqual(["tagged"]);
  expect(await titles("q=euv2")).toEqual([]);
});

test("adding or removing one tag leaves the others", async () => {
  const id = await stored(agentLog({ name: "shared", turns: 2 }));
  await patch(id, { tags: ["theirs", "old"] });
  expect((await patch(id, { title: "mine", addTags: ["new"], removeTags: ["old"] })).body.tags).toEqual(["theirs", "new"]);
  const tooMany = await patch(id, { addTags: Array.from({ length: 19 }, (_, n) => `tag ${n}`) });
  expect(tooMany).toMatchObject({ status: 400, body: { error: { message: "A session can have at most 20 tags." } } });
});

test("a session keeps the name of every file that held it, through a merge too, and is found by each and by its ids", async () => {
  const lines = [...agentLines({ name: "pieces", turns: 3, body: (turn) => ({ system: `Step ${turn}.` }) })];
  const first = await stored(lines[0], "z-first.jsonl");
  const other = await stored(agentLog({ name: "other", turns: 2, session: "both" }), "m-\u0000other.jsonl");
  const joining = JSON.stringify({ ...JSON.parse(lines[1]), session: "both" });
  expect((await server.upload(joining, "a-joining.jsonl")).body.sessions).toMatchObject([{ id: first }]);
  await server.upload(lines[0], "copy.jsonl");
  for (const [q, file] of [
    [first.slice(0, 8), "z-first.jsonl"],
    [other, "z-first.jsonl"],
    ["other.jsonl", "m-\u0000other.jsonl"],
    ["copy", "copy.jsonl"],
  ]) {
    expect((await get(`/api/sessions?q=${q}`)).sessions).toMatchObject([{ id: first, file, files: 4 }]);
  }
});

test("one request is no side call where it is broken or was named, and the folded ones are counted", async () => {
  await stored([...agentLines({ name: "refused", turns: 2, day: 5, body: datedPrompt([2]), api: "reject" })][1]);
  await patch(await stored(agentLog({ name: "aside", turns: 1, day: 6 })), { title: "named" });
  expect(await get("/api/sessions?sideCalls=fold&from=2026-10-13")).toMatchObject({
    sessions: [{ title: "named" }, { title: "refused", status: "broken", requests: 1 }],
    total: 2,
    sideCalls: { count: 1, folded: true },
  });
  expect(await get("/api/sessions/ids?sideCalls=fold")).toMatchObject({ total: 5, sessions: { length: 5 } });
});

test.each(["model=claude-opus-5-5", "effort=low"])(
  "with the filter %s the charts and causes add up to the totals",
  async (filter) => {
    const switched = { model: "claude-opus-5-5", output_config: { effort: "low" } };
    await stored(
      agentLog({ name: "mixed", turns: 8, body: (turn) => ({ ...datedPrompt([3])(turn), ...(turn > 5 && switched) }) }),
    );
    const { totals, byModel, byEffort, causes } = await get(`/api/overview?${filter}`);
    const sum = (rows, figure) => rows.reduce((total, row) => total + row[figure], 0);
    expect(totals.extraOutputTokens).toBeGreaterThan(0);
    for (const rows of [byModel, byEffort, causes]) expect(sum(rows, "extraOutputTokens")).toBe(totals.extraOutputTokens);
    for (const rows of [byModel, byEffort]) expect(sum(rows, "turns")).toBe(totals.turns);
  },
);

test("blocks that are only at risk are not among those lost, in the list or the overview", async () => {
  await stored(agentLog({ name: "unchecked", turns: 5, model: "claude-opus-5", body: datedPrompt([4]) }));
  expect((await get("/api/sessions?q=unchecked")).sessions).toMatchObject([
    { status: "at_risk", blocksLost: 0, blocksAtRisk: 3 },
  ]);
  const counts = { blocksLost: 2 + 4, blocksAtRisk: 3 };
  expect(await get("/api/overview")).toMatchObject({ totals: counts, causes: [counts] });
});

test("the timeline holds no message bodies, and stays small when every turn drops every block", async () => {
  const log = agentLog({
    name: "clock",
    turns: 300,
    day: 40,
    result: () => "BODY",
    body: (turn) => ({ system: `Step ${turn}.` }),
  });
  const { id } = (await server.upload(log)).body.sessions[0];
  const { text, body } = await server.request(`/api/sessions/${id}`);
  await server.request(`/api/sessions/${id}`, { method: "DELETE" });
  expect(body.findings[0]).toMatchObject({ cause: "system_changed", blocksLost: 299 });
  expect(text).not.toContain("BODY");
  expect(text.length).toBeLessThan(300 * 600);
});
