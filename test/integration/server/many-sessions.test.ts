import { afterAll, beforeAll, expect, test } from "vitest";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { type Credentials, startTeam, type Team } from "@/test/support/team";

let team: Team;
let member: Credentials;
beforeAll(async () => {
  team = await startTeam();
  member = await team.add("member@example.com");
});
afterAll(() => team.server.stop());

const TWENTY = Array.from({ length: 20 }, (_, n) => `tag ${n}`);
const get = async (path: string, as = team.admin) => (await team.send("GET", path, as)).body;
const post = async (path: string, json: object) => (await team.send("POST", path, member, json)).body;
const fleet = (name: string, length: number, turns = 2) =>
  Array.from({ length }, (_, n) => agentLog({ name: `${name} ${n}`, turns })).join("");

function upload(log: string, headers: Credentials, tags: string[] = []) {
  const query = new URLSearchParams(tags.map((tag) => ["tag", tag]));
  return team.server.request(`/api/imports?${query}`, { method: "POST", body: log, headers });
}
const idsOf = async (...args: Parameters<typeof upload>) => (await upload(...args)).body.sessions.map(({ id }) => id);

test("of many sessions a member deletes their own, and is told of each other one", async () => {
  const own = await idsOf(fleet("doomed", 45), member);
  const others = await idsOf(fleet("doomed admin", 2), team.admin);
  const { sessions, total } = await get("/api/sessions/ids?q=doomed", member);
  expect([total, sessions.filter(({ canDelete }) => canDelete).length]).toEqual([47, 45]);
  const ids = [others[0], ...own, own[0], "unknown", others[1]];
  expect(await post("/api/sessions/delete", { ids })).toEqual({ deleted: own, forbidden: others, missing: ["unknown"] });
  expect((await get("/api/sessions?q=doomed")).total).toBe(2);
  expect((await get("/api/overview")).totals.sessions).toBe((await get("/api/sessions")).total);
});

test("many sessions gain and lose tags, in the overview too, and one with no room is left as it was", async () => {
  const ids = await idsOf(fleet("labelled", 25), team.admin, ["stays", "goes"]);
  const [full] = await idsOf(fleet("crowded", 1), team.admin, TWENTY);
  const changes = { ids: [...ids, full, "unknown"], addTags: ["comes"], removeTags: ["goes"] };
  expect(await post("/api/sessions/tag", changes)).toEqual({ tagged: ids, full: [full], missing: ["unknown"] });
  expect((await get(`/api/sessions/${ids[24]}`)).tags).toEqual(["stays", "comes"]);
  expect((await get(`/api/sessions/${full}`)).tags).toEqual(TWENTY);
  for (const [tag, sessions] of Object.entries({ stays: 25, comes: 25, goes: 0 })) {
    expect((await get(`/api/overview?tag=${tag}`)).totals.sessions).toBe(sessions);
  }
});

test("the id of a merged session stands for the one that it joined", async () => {
  const lines = [...agentLines({ name: "merged", turns: 2 })];
  const [[first], [alias]] = [
    await idsOf(lines[0], member),
    await idsOf(agentLog({ name: "joins", turns: 1, session: "s" }), member),
  ];
  expect(await idsOf(JSON.stringify({ ...JSON.parse(lines[1]), session: "s" }), member)).toEqual([first]);
  expect((await post("/api/sessions/tag", { ids: [alias, first], addTags: ["once"] })).tagged).toEqual([alias, first]);
  expect((await get(`/api/sessions/${first}`)).tags).toEqual(["once"]);
  // On a list, a merged session's row is gone, and the session that it joined was never ticked.
  expect(await post("/api/sessions/delete", { ids: [alias], list: {} })).toMatchObject({ deleted: [], unlisted: [alias] });
  expect((await post("/api/sessions/delete", { ids: [alias] })).deleted).toEqual([alias]);
  expect((await get("/api/sessions?tag=once")).total).toBe(0);
});

test("an upload tags what it begins, extends and repeats, and keeps the tags that were there", async () => {
  const token = await team.token(member, "upload");
  const [id] = await idsOf(agentLog({ name: "uploaded", turns: 2 }), token, [" begun ", "begun", "a, b"]);
  await upload(agentLog({ name: "uploaded", turns: 3 }), token, ["extended"]);
  await get("/api/overview");
  await upload(agentLog({ name: "uploaded", turns: 3 }), token, ["repeated"]);
  expect((await get(`/api/sessions/${id}`)).tags).toEqual(["begun", "a, b", "extended", "repeated"]);
  for (const tag of ["begun", "repeated"]) expect((await get(`/api/overview?tag=${tag}`)).totals.sessions).toBe(1);
});

test("a wrong tag stores nothing, and a session with no room for a tag still gains its requests", async () => {
  for (const tags of [[""], ["x".repeat(51)], ["a\u0000b"], [...TWENTY, "more"]]) {
    expect((await upload(fleet("refused", 1), member, tags)).status).toBe(400);
  }
  expect((await get("/api/sessions?q=refused")).total).toBe(0);
  await upload(agentLog({ name: "packed", turns: 2 }), member, TWENTY);
  expect((await upload(agentLog({ name: "packed", turns: 3 }), member, ["more"])).body).toMatchObject({
    requests: 1,
    problems: [{ message: "1 session could not be tagged. A session can have at most 20 tags." }],
  });
});

test("a search that finds hundreds is paged, folded and selected like one that finds few", async () => {
  await upload(fleet("throng", 2) + fleet("throng aside", 510, 1), member);
  await expect.poll(async () => (await get("/api/overview")).pending, { timeout: 40_000 }).toBe(0);
  expect(await get("/api/sessions?q=throng&page=21")).toMatchObject({ total: 512, sessions: { length: 12 } });
  expect(await get("/api/sessions?q=throng&sideCalls=fold")).toMatchObject({ total: 2, sessions: [{ turns: 2 }, { turns: 2 }] });
  expect((await get("/api/sessions/ids?q=throng&sideCalls=only")).sessions).toHaveLength(510);
});

test("no link below the full level shows a file's name or a tag", async () => {
  const body = agentLog({ name: "linked", turns: 3, body: datedPrompt([2]) });
  const imported = await team.server.request("/api/imports?name=CANARY.jsonl&tag=CANARY", {
    method: "POST",
    body,
    headers: member,
  });
  for (const level of ["structure", "edits"]) {
    const { token } = await post(`/api/sessions/${imported.body.sessions[0].id}/shares`, { level });
    for (const path of [`/api/shared/${token}`, `/s/${token}`]) {
      expect(await team.server.request(path)).toMatchObject({ status: 200, text: expect.not.stringContaining("CANARY") });
    }
  }
});
