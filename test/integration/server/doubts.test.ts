import { afterAll, beforeAll, expect, test } from "vitest";
import { formatGapLine, toSessionClue } from "@/lib/log/gaps";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { ADAPTIVE, Agent, text } from "@/test/support/conversation";
import { jsonLines, read, zipOf } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { callsOf, openinference, otlp, withAttribute } from "@/test/support/traces";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const SOON = { timeout: 20_000 };
const get = async (path: string) => (await server.request(path)).body;
const healthOf = ({ status, doubts }) => [status, ...doubts.map(({ reason }) => reason)].join(" ");
const healthAt = async (id: string) => healthOf(await get(`/api/sessions/${id}`));
const upload = async (log: BodyInit, name?: string) => (await server.upload(log, name)).body;
const breaking = (name: string) => agentLog({ name, turns: 4, body: datedPrompt([4]) });
const cut = (log: string) => log.slice(0, -300);

test("a cut line is a doubt in the report, the session, the list, a link and the export", async () => {
  const imported = await upload(cut(breaking("cut-everywhere")));
  const [{ id }] = imported.sessions;
  const { token } = (await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level: "structure" } })).body;
  const shown = [
    await get(`/api/imports/${imported.id}/report`),
    await get(`/api/sessions/${id}`),
    (await get("/api/sessions?q=cut-everywhere")).sessions[0],
    await get(`/api/shared/${token}`),
    (await read((await server.request(`/api/sessions/${id}/export`)).text)).report,
  ];
  expect(shown.map(healthOf)).toEqual(Array(5).fill("unknown record_skipped"));
});

test("the whole file lifts it, and the file without its cut line does not", async () => {
  const lines = [...agentLines({ name: "lifted-later", turns: 4 })];
  const [{ id }] = (await upload(cut(lines.join("")))).sessions;
  const { token } = (await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level: "full" } })).body;
  await upload(lines.slice(0, 3).join(""));
  expect(await healthAt(id)).toBe("unknown record_skipped");
  await upload(lines.join(""));
  expect(await healthAt(id)).toBe("healthy");
  expect(healthOf(await get(`/api/shared/${token}`))).toBe("unknown record_skipped");
});

test("it falls on the session of its own file alone", async () => {
  const files = {
    "a.jsonl": agentLog({ name: "whole-file", turns: 3 }),
    "b.jsonl": `${agentLog({ name: "torn-file", turns: 3 })}{"timest`,
  };
  const { sessions } = await upload(await zipOf(files), "both.zip");
  expect(Object.fromEntries(sessions.map(({ title, status }) => [title, status]))).toEqual({
    "whole-file": "healthy",
    "torn-file": "unknown",
  });
});

test("a cut line that comes later finds its stored session by what is left of it", async () => {
  const lines = [...agentLines({ name: "stored-before", turns: 4, body: datedPrompt([4]) })];
  const [{ id }] = (await upload(lines.slice(0, 3).join(""))).sessions;
  expect(await healthAt(id)).toBe("healthy");
  const other = await upload(agentLog({ name: "bystander", turns: 3 }) + cut(lines[3]));
  await expect.poll(() => healthAt(id), SOON).toBe("unknown record_skipped");
  expect(await healthAt(other.sessions.find(({ title }) => title === "bystander").id)).toBe("healthy");
});

test("a writer's mark of a dropped call may come by itself", async () => {
  const [{ id }] = (await upload(agentLog({ name: "marked-alone", session: "marked", turns: 3 }))).sessions;
  const mark = formatGapLine({ reason: "calls_dropped", count: 1, clues: [toSessionClue("marked")] });
  expect((await server.upload(mark)).status).toBe(201);
  await expect.poll(() => healthAt(id), SOON).toBe("unknown calls_dropped");
});

test("a rejected span is a doubt of its trace's session", async () => {
  const spans = callsOf(new Agent({ thinking: ADAPTIVE }).turns(4)).map((call) =>
    withAttribute(openinference(call), "session.id", "hiding"),
  );
  const send = (batch) => server.request("/v1/traces", { method: "POST", json: otlp(batch, { "service.name": "rejecting" }) });
  const listed = async () => (await get("/api/sessions?tag=rejecting")).sessions.map(healthOf);
  await send(spans.slice(0, 3));
  await expect.poll(listed, SOON).toEqual(["healthy"]);
  const hidden = { "openinference.span.kind": "LLM", "llm.model_name": "claude-fable-5-1", "input.value": "__REDACTED__" };
  await send([{ ...spans[3], attributes: { ...hidden, "session.id": "hiding" } }]);
  await expect.poll(listed, SOON).toEqual(["unknown span_rejected"]);
});

test("a request with rewritten replies joins the stored session that it continues", async () => {
  const agent = new Agent({ thinking: ADAPTIVE, messages: [{ role: "user", content: [text("Rewritten on the way")] }] });
  const thought = {
    type: "thinking",
    thinking: "The cache is stale, so it must be cleared before the build.",
    signature: "rewritten-1",
  };
  agent.turn({ content: [thought, text("I cleared the cache, and the build passes now.")] });
  agent.edit((body) => (body.messages[1].content = [text(`<think>${thought.thinking}</think> I cleared the cache.`)]));
  const [first, second] = agent.turn({ content: [text("Done.")] }).log.records;
  const [{ id }] = (await upload(jsonLines([first]), "rewritten.jsonl")).sessions;
  await upload(jsonLines([second]), "rewritten.jsonl");
  expect(await get(`/api/sessions/${id}`)).toMatchObject({ requests: { length: 2 }, findings: [{ cause: "thinking_stripped" }] });
});
