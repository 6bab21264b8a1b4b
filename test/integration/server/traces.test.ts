import { deflateSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ADAPTIVE, Agent, changeDate, text } from "@/test/support/conversation";
import { batchOf, encoded, field, METRICS_BODY } from "@/test/support/protobuf-spans";
import { startServer, type TestServer } from "@/test/support/server";
import { startTeam } from "@/test/support/team";
import { aiSdk, callsOf, genAi, OTHER_SPAN, openinference, otlp, type TestSpan } from "@/test/support/traces";

const AS_JSON = { "content-type": "application/json" };
const AS_PROTOBUF = { "content-type": "application/x-protobuf" };
const GZIP = { "content-encoding": "gzip" };
const DEFLATE = { "content-encoding": "deflate" };

let server: TestServer;
beforeAll(async () => {
  server = await startServer({
    env: { PREFIXSCOPE_MAX_RECORD_MB: "1", PREFIXSCOPE_MAX_ITEMS: "1000", PREFIXSCOPE_METRICS_TOKEN: "scraper" },
  });
});
afterAll(() => server.stop());

const post = (body: BodyInit, headers: object = AS_JSON, search = "") =>
  server.request(`/v1/traces${search}`, { method: "POST", body, headers });
const send = (service: string, spans: TestSpan[], search = "") =>
  post(JSON.stringify(otlp(spans, { "service.name": service })), AS_JSON, search);
const sessions = async (tag: string) => (await server.request(`/api/sessions?tag=${tag}`)).body.sessions;
const total = async () => (await server.request("/api/sessions")).body.total;
const intake = async () => (await server.request("/api/traces")).body;

async function viewOf(tag: string) {
  const found = await sessions(tag);
  expect(found).toHaveLength(1);
  return (await server.request(`/api/sessions/${found[0].id}`)).body;
}

/** Four calls with a new date at the third, under ids that no other run has. */
function run(name: string) {
  const agent = new Agent({ thinking: ADAPTIVE, messages: [{ role: "user", content: [text(name)] }] });
  const own = Buffer.from(name.padEnd(30, "_")).toString("hex");
  const calls = JSON.stringify(callsOf(agent.turns(2).edit(changeDate).turns(2)));
  return JSON.parse(calls.replace(/(msg_|toolu_|c2lnbmF0dXJl_)/g, `$1${own}`));
}

test("spans that come late, twice and from two writers make one session, with each call once", async () => {
  const calls = run("scattered");
  const batches = [[aiSdk(calls[3])], [genAi(calls[0]), OTHER_SPAN], calls.map(genAi), [aiSdk(calls[3])], calls.map(aiSdk)];
  for (const batch of batches) expect(await send("scattered", batch, "?tag=eu")).toMatchObject({ status: 200, text: "{}" });
  const view = await viewOf("scattered");
  expect(view).toMatchObject({ status: "broken", findings: [{ cause: "system_changed" }], cost: { outputTokens: 4000 } });
  expect([view.requests.length, view.tags.toSorted()]).toEqual([4, ["eu", "scattered"]]);
  expect(view.blocks[0].runs.map(({ verdict }) => verdict)).toEqual(["valid", "prefix_mismatch"]);
});

test("batches that are sent at once lose nothing", async () => {
  const spans = run("parallel").map((call) => openinference(call, true));
  const replies = await Promise.all([...spans, ...spans].map((span) => send("parallel", [span])));
  expect(replies.map(({ status }) => status)).toEqual(Array(8).fill(200));
  expect((await viewOf("parallel")).requests).toHaveLength(4);
});

test("a batch in deflate is read", async () => {
  const batch = JSON.stringify(otlp(run("deflated").map(aiSdk), { "service.name": "deflated" }));
  expect((await post(deflateSync(batch), { ...AS_JSON, ...DEFLATE })).status).toBe(200);
  expect((await viewOf("deflated")).requests).toHaveLength(4);
});

test("other spans are counted and not kept, and an empty export is a success", async () => {
  const before = await intake();
  const stored = await total();
  expect(await send("other", [OTHER_SPAN, OTHER_SPAN])).toMatchObject({ status: 200, body: {} });
  expect(await post("{}")).toMatchObject({ status: 200, body: {} });
  const empty = await post(Buffer.alloc(0), AS_PROTOBUF);
  expect([empty.status, empty.text, empty.headers.get("content-type")]).toEqual([200, "", "application/x-protobuf"]);
  expect([await intake(), await total()]).toEqual([{ ...before, others: before.others + 2 }, stored]);
  expect((await server.request("/api/metrics", { headers: { authorization: "Bearer scraper" } })).text).toContain(
    `prefixscope_spans{outcome="other"} ${before.others + 2}`,
  );
});

describe("a bad span is a partial success, and the rest of its batch is stored", () => {
  test("in JSON", async () => {
    const batch = otlp(run("json").map(aiSdk), { "service.name": "json" });
    batch.resourceSpans[0].scopeSpans[0].spans.push("no span", { attributes: 5 });
    const { status, body } = await post(gzipSync(JSON.stringify(batch)), { ...AS_JSON, ...GZIP });
    expect([status, body.partialSuccess.rejectedSpans]).toEqual([200, "2"]);
    expect((await viewOf("json")).requests).toHaveLength(4);
  });

  test("in protobuf", async () => {
    const spans = run("protobuf").map((call) => encoded(openinference(call)));
    const { status, text } = await post(batchOf(spans[0].subarray(0, 60), ...spans), AS_PROTOBUF, "?tag=protobuf");
    const partialSuccess = field(1, Buffer.from([8, 1]), field(2, "A span is malformed. The span was skipped."));
    expect([status, text]).toEqual([200, String(partialSuccess)]);
    expect(await viewOf("protobuf")).toMatchObject({ status: "broken", requests: { length: 4 } });
  });
});

describe("a body that is malformed or past a limit is refused, and stores nothing", () => {
  const good = JSON.stringify(otlp(run("refused").map(aiSdk)));
  const goodBytes = batchOf(encoded(openinference(run("refused")[0])));
  const padded = good + " ".repeat(2 ** 21);
  let nested = field(1, "deep");
  for (let depth = 0; depth < 400; depth++) nested = field(5, field(1, nested));

  test.each([
    ["cut JSON", good.slice(0, -5), AS_JSON, 400, "not a valid OTLP export"],
    ["JSON of another shape", '{"resourceSpans":{}}', AS_JSON, 400, "not a valid OTLP export"],
    ["JSON that is called protobuf", good, AS_PROTOBUF, 400, "not a valid OTLP export"],
    ["cut protobuf", Buffer.concat([goodBytes, goodBytes.subarray(0, 99)]), AS_PROTOBUF, 400, "not a valid OTLP export"],
    ["cut gzip", gzipSync(good).subarray(0, -20), { ...AS_JSON, ...GZIP }, 400, "not valid gzip"],
    ["cut deflate", deflateSync(good).subarray(0, -20), { ...AS_JSON, ...DEFLATE }, 400, "not valid deflate"],
    ["a body of metrics", METRICS_BODY, AS_PROTOBUF, 400, "not a valid OTLP export"],
    ["another compression", good, { ...AS_JSON, "content-encoding": "zstd" }, 415, "gzip"],
    ["another type", good, { "content-type": "application/grpc" }, 415, "application/x-protobuf"],
    ["a large body", padded, AS_JSON, 413, "PREFIXSCOPE_MAX_RECORD_MB"],
    ["one that is large once unpacked", gzipSync(padded), { ...AS_JSON, ...GZIP }, 413, "PREFIXSCOPE_MAX_RECORD_MB"],
    ["one that is large once inflated", deflateSync(padded), { ...AS_JSON, ...DEFLATE }, 413, "PREFIXSCOPE_MAX_RECORD_MB"],
    ["countless empty spans", Buffer.concat([goodBytes, batchOf(...Array(20_000).fill(""))]), AS_PROTOBUF, 413, "MAX_ITEMS"],
    ["endless nesting", batchOf(field(9, field(2, nested))), AS_PROTOBUF, 413, "PREFIXSCOPE_MAX_DEPTH"],
  ])("%s", async (_, body, headers, status, words) => {
    const before = await intake();
    const stored = await total();
    const reply = await post(body, headers);
    expect([reply.status, reply.text, reply.headers.get("retry-after")]).toEqual([status, expect.stringContaining(words), null]);
    expect(await intake()).toEqual({
      ...before,
      refusedBatches: before.refusedBatches + 1,
      problem: expect.stringContaining(words),
      notices: expect.arrayContaining([expect.objectContaining({ kind: "refused", message: expect.stringContaining(words) })]),
    });
    expect(await total()).toBe(stored);
  });
});

test("a team server takes an upload token, which cannot read", async () => {
  const team = await startTeam();
  onTestFinished(() => team.server.stop());
  const batch = otlp(run("team").map(aiSdk));
  const token = await team.token(team.admin, "upload");
  for (const credentials of [{}, { authorization: "Bearer wrong" }])
    expect(await team.send("POST", "/v1/traces", credentials, batch)).toMatchObject({ status: 401, body: { code: 16 } });
  expect((await team.send("GET", "/api/sessions", team.admin)).body.total).toBe(0);
  expect((await team.send("POST", "/v1/traces", token, batch)).status).toBe(200);
  expect((await team.send("GET", "/api/sessions", team.admin)).body.total).toBe(1);
  expect((await team.send("GET", "/api/traces", token)).status).toBe(403);
});
