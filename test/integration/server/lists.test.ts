import { afterAll, beforeAll, expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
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
  for (const agent of agents) ids[agent.name] = (await server.upload(agentLog(agent))).body.sessions[0].id;
});
afterAll(() => server.stop());

test.each([
  ["", ["dog 100%", "cat", "bee", "ant"]],
  ["status=broken&sort=turns", ["bee", "ant"]],
  ["status=untested", ["dog 100%"]],
  ["model=claude-opus-5-5&effort=medium", ["cat"]],
  ["q=%25", ["dog 100%"]],
  ["q=BEE", ["bee"]],
  ["from=2026-10-11&to=2026-10-12&order=asc", ["bee", "cat"]],
  ["pageSize=3&page=2", ["ant"]],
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
  const [ant, bee] = [await get(`/api/sessions/${ids.ant}`), await get(`/api/sessions/${ids.bee}`)];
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
