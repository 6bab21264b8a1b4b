import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { CANARY, canaryLog } from "@/test/support/canary-log";
import { Agent, text } from "@/test/support/conversation";
import { SECRET_CANARY, SECRETS, secretLog } from "@/test/support/secret-log";
import { startServer, type TestServer } from "@/test/support/server";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const sessionOf = async (log: string, name?: string) => (await server.upload(log, name)).body.sessions[0].id;
const share = (id: string, json: object) => server.request(`/api/sessions/${id}/shares`, { method: "POST", json });
const linkTo = async (id: string, level: string) => `/api/shared/${(await share(id, { level })).body.token}`;
const ask = (link: string, query: object) => server.request(`${link}/query?${new URLSearchParams({ q: JSON.stringify(query) })}`);

/** All that the holder of a link can get. */
async function everything(link: string) {
  const { body: view, text } = await server.request(link);
  const queries = [
    { kind: "view" },
    ...view.edits.map((_, editIndex) => ({ kind: "edit", editIndex })),
    ...view.requests.flatMap((_, requestIndex) => ["request", "raw", "repair"].map((kind) => ({ kind, requestIndex }))),
    ...view.blocks.flatMap(({ runs }, blockIndex) =>
      [0, ...runs.map(({ from }) => from)].map((requestIndex) => ({ kind: "block", blockIndex, requestIndex })),
    ),
    { kind: "compare", fromIndex: 0, toIndex: view.requests.length - 1 },
    { kind: "transcript", requestIndex: 0, offset: 0, limit: 50 },
  ];
  const texts = [
    text,
    (await server.request(`${link}?target=claude-sonnet-5-5`)).text,
    (await server.request(link.replace("api/shared", "s"))).text,
    (
      await server.request(
        `${link.replace("api/shared", "s")}?target=claude-sonnet-5-5&at=${view.requests[3]?.anchor}&blockAt=${view.requests[1]?.anchor}.1`,
      )
    ).text,
  ];
  const targeted = (await server.request(`${link}?target=claude-sonnet-5-5`)).body.edits.map((_, editIndex) => ({
    kind: "edit",
    editIndex,
    target: "claude-sonnet-5-5",
  }));
  for (const query of [...queries, ...targeted]) {
    const reply = await ask(link, query);
    expect([200, 403]).toContain(reply.status);
    texts.push(reply.text);
  }
  return texts.join("\n");
}

describe("a canary in every string and key", () => {
  let id: string;
  const around = (text: string) => [...new Set(text.match(new RegExp(`.{0,60}${CANARY}.{0,20}`, "gi")))];
  beforeAll(async () => {
    id = await sessionOf(canaryLog(), `${CANARY}.jsonl`);
    await server.request(`/api/sessions/${id}`, { method: "PATCH", json: { title: CANARY, tags: [CANARY] } });
  });

  test("appears nowhere in a structure link", async () => {
    const link = await linkTo(id, "structure");
    const causes = new Set((await server.request(link)).body.findings.map(({ cause }) => cause));
    expect(causes.size).toBeGreaterThan(15);
    expect([...causes]).toEqual(expect.arrayContaining(["cache_prefix_varies", "cache_marker_after_varying"]));
    expect(around(await everything(link))).toEqual([]);
  });

  test.each(["export", "summary", "preview", "report"])(
    "appears in no %s at that level, and does in a full one",
    async (route) => {
      const { status, headers, text } = await server.request(`/api/sessions/${id}/${route}?level=structure`);
      expect(status).toBe(200);
      expect(around(text + JSON.stringify([...headers]))).toEqual([]);
      expect((await server.request(`/api/sessions/${id}/${route}?level=full`)).text).toContain(CANARY);
    },
  );

  test("is there in a full link, with the title", async () => {
    expect((await server.request(await linkTo(id, "full"))).body).toMatchObject({ level: "full", title: CANARY });
  });
});

describe("a secret in every place", () => {
  let imported: { id: string; sessions: { id: string }[] };
  let session: string;
  const around = (text: string) => [...new Set(text.match(new RegExp(`.{0,60}${SECRET_CANARY}.{0,20}`, "g")))];
  beforeAll(async () => {
    imported = (await server.upload(secretLog())).body;
    session = `/api/sessions/${imported.sessions[0].id}`;
  });

  test("is in nothing that a member gets without asking for it", async () => {
    const exports = ["summary", "preview", "report"].flatMap((form) => [`${form}?level=edits`, `${form}?level=full`]);
    const paths = [
      ...[...exports, "export?level=edits"].map((path) => `${session}/${path}`),
      ...["/", "/api/sessions", "/api/overview", `/api/imports/${imported.id}`, `/api/imports/${imported.id}/report?blocks=1`],
      ...[session, session.replace("/api", "")],
    ];
    expect(around(JSON.stringify(imported))).toEqual([]);
    for (const path of paths) {
      const { status, text } = await server.request(path);
      expect([path, status, around(text)]).toEqual([path, 200, []]);
    }
    expect((await server.request(`/api/sessions?q=${SECRETS.redacted}`)).body.total).toBe(0);
  });

  test("is in the log's export, a repaired request and a pane that a member reveals", async () => {
    const raw = `${session}/query?${new URLSearchParams({ q: JSON.stringify({ kind: "raw", requestIndex: 0 }) })}`;
    expect(around((await server.request(raw)).text)).toEqual([]);
    const replies = [
      server.request(`${raw}&reveal=1`),
      server.request(`${session}/export`),
      ask(session, { kind: "repair", requestIndex: 2 }),
    ];
    for (const { text } of await Promise.all(replies)) expect(text).toContain(SECRETS.anthropic);
  });

  test.each(["edits", "full"])("is in no link at the %s level, nor in a person's own title there", async (level) => {
    await server.request(session, { method: "PATCH", json: { title: `About ${SECRETS.redacted}` } });
    const link = await linkTo(imported.sessions[0].id, level);
    await server.request(session, { method: "PATCH", json: { title: null } });
    expect((await server.request(link)).body.title).toMatch(level === "full" ? /^About \[secret / : /^A session/);
    expect(around(await everything(link))).toEqual([]);
    const q = JSON.stringify({ kind: "edit", editIndex: 2, reveal: true });
    expect(around((await server.request(`${link}/query?${new URLSearchParams({ q, reveal: "1" })}`)).text)).toEqual([]);
  });

  test("is masked in an older link once the client has redacted it", async () => {
    const agent = new Agent({ messages: [{ role: "user", content: [text("Log in with marlin")] }] });
    agent.log.nextId = (prefix) => `${prefix}_${crypto.randomUUID()}`;
    const link = await linkTo(await sessionOf(String(agent.turns(2).log)), "full");
    expect((await server.request(link)).body.title).toBe("Log in with marlin");
    agent.messages[0].content[0].text = "Log in with [REDACTED]";
    await sessionOf(String(agent.turn().log));
    expect((await server.request(link)).body).toMatchObject({
      title: expect.stringMatching(/^Log in with \[secret /),
      requests: { length: 2 },
    });
  });
});

test("an edits link or report shows the changed passage, capped, and nothing of a truncated history", async () => {
  const agent = new Agent({
    system: [text(`FARAWAY ${"filler ".repeat(40)}Today is Monday.`)],
    messages: [{ role: "user", content: [text("OPENING")] }],
  });
  agent.turn();
  agent.messages[2].content[0].content = "TRUNCATED";
  agent.turns(3);
  agent.body.system[0].text = `FARAWAY ${"filler ".repeat(40)}Today is Tuesday. ${"new ".repeat(200)}MIDDLE${" new".repeat(200)}`;
  agent.turn();
  agent.messages.splice(0, 3, { role: "user", content: "SUMMARY" });
  agent.turn();
  const id = await sessionOf(String(agent.log));
  const link = await linkTo(id, "edits");
  const filed = /id="report-data">(.*?)<\/script>/s.exec((await server.request(`/api/sessions/${id}/report`)).text)[1];
  for (const seen of [await everything(link), filed]) {
    expect(seen).toMatch(/Monday.*Tuesday/s);
    expect(seen.match(/FARAWAY|MIDDLE|OPENING|TRUNCATED|SUMMARY/g)).toBeNull();
  }
  expect((await ask(link, { kind: "compare", fromIndex: 0, toIndex: 1 })).status).toBe(403);
});

test("later uploads and merges never widen a link", async () => {
  await sessionOf(agentLog({ name: "NEIGHBOUR", turns: 2, session: "merged" }));
  const link = await linkTo(await sessionOf(agentLog({ name: "narrow", turns: 2 })), "full");
  const before = (await server.request(link)).text;
  const merged = await sessionOf([...agentLog({ name: "narrow", turns: 3, session: "merged" }).split("\n")][2]);
  expect((await server.request(`/api/sessions/${merged}`)).body.requests).toHaveLength(5);
  expect((await server.request(link)).text).toBe(before);
  expect(await everything(link)).not.toContain("NEIGHBOUR");
  expect((await ask(link, { kind: "raw", requestIndex: 2 })).status).toBe(404);
});

test("a link lasts 30 days, is listed without its token, and ends when it is revoked or expires", async () => {
  const id = await sessionOf(agentLog({ name: "revoked", turns: 2 }));
  const { status, body } = await share(id, { level: "edits" });
  expect(status).toBe(201);
  expect(body.url).toBe(`${server.url}/s/${body.token}`);
  expect(Buffer.from(body.token, "base64url").length).toBeGreaterThanOrEqual(16);
  expect(Math.round((Date.parse(body.expiresAt) - Date.now()) / 86_400_000)).toBe(30);
  const listed = await server.request(`/api/sessions/${id}/shares`);
  expect(listed.body.shares).toMatchObject([{ id: body.id, level: "edits" }]);
  expect(listed.text).not.toContain(body.token);

  const statusOf = async ({ token }) => (await server.request(`/api/shared/${token}`)).status;
  expect(await statusOf(body)).toBe(200);
  expect((await server.request(`/api/shares/${body.id}`, { method: "DELETE" })).status).toBe(204);
  expect(await statusOf(body)).toBe(404);

  const brief = (await share(id, { level: "full", expiresAt: new Date(Date.now() + 2000).toISOString() })).body;
  expect(brief.token).toBeDefined();
  await expect.poll(() => statusOf(brief), { timeout: 10_000 }).toBe(404);
  expect((await share(id, { level: "full", expiresAt: "2020-01-01T00:00:00Z" })).status).toBe(400);
  expect((await share(id, { level: "all" })).status).toBe(400);
});

test("in a Markdown summary, text from the log stays text", async () => {
  const hostile = "<img src=x> [a](https://example.com) @everyone\n```\n# heading";
  const id = await sessionOf(
    agentLog({
      name: hostile,
      turns: 3,
      body: (turn) => ({ system: `${datedPrompt([2])(turn).system}${turn > 1 ? hostile : ""}` }),
    }),
  );
  const { text } = await server.request(`/api/sessions/${id}/summary?level=full`);
  const prose = text.replace(/^(`{3,}).*\n[\s\S]*?\n\1$/gm, "").replace(/(`+)[^`].*?\1/g, "");
  expect(text).toContain("@everyone");
  expect(prose).not.toMatch(/(?<!\\)<img|https:|@everyone|^# heading/m);
});
