import { gzipSync } from "node:zlib";
import postgres from "postgres";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { ADAPTIVE, Agent } from "@/test/support/conversation";
import { createMigratedDatabase, POSTGRES_URL, type TestDatabase } from "@/test/support/database";
import { OWN_CALL, placedOtlp } from "@/test/support/placed-spans";
import { METRICS_BODY, otlpLogs, toProtobuf } from "@/test/support/protobuf-spans";
import { startServer, type TestServer } from "@/test/support/server";
import { query } from "@/test/support/stored";
import { callsOf, OTHER_SPAN, openinference, otlp, type TestSpan, withAttribute } from "@/test/support/traces";

const GOOD = openinference(callsOf(new Agent({ thinking: ADAPTIVE }).turn())[0]);
const HIDDEN = withAttribute(GOOD, "input.value", "__REDACTED__");
const AS_PROTOBUF = { "content-type": "application/x-protobuf" };

/** On a Postgres server, one server takes the spans and another shows the notice. The embedded database allows only one. */
let database: TestDatabase;
let receiver: TestServer;
let viewer: TestServer;
async function start() {
  receiver = await startServer({ database });
  viewer = POSTGRES_URL ? await startServer({ database }) : receiver;
}
const stop = () => Promise.all([...new Set([receiver, viewer])].map((server) => server.stop()));
beforeAll(async () => {
  database = await createMigratedDatabase();
  await start();
});
afterAll(async () => {
  await stop();
  await database.remove();
});

const post = (json: object, server = receiver) => server.request("/v1/traces", { method: "POST", json });
const send = (service: string, ...spans: TestSpan[]) => post(otlp(spans, { "service.name": service }));
const notices = async () => (await viewer.request("/api/traces")).body.notices;
const shown = async () => (await notices()).map(({ service, kind }) => `${service} ${kind}`).sort();
async function dismissAll() {
  const ids = (await notices()).map(({ id }) => id);
  expect((await viewer.request("/api/traces/dismiss", { method: "POST", json: { ids } })).status).toBe(204);
}
beforeEach(dismissAll);

test("spans without any call to Claude are said until a call comes", async () => {
  await send("shop", OTHER_SPAN);
  expect(await shown()).toEqual(["null no_calls"]);
  await send("agent", GOOD);
  await send("shop", OTHER_SPAN);
  expect(await shown()).toEqual([]);
});

test("a problem outlasts a restart, and ends only with good spans of its own service", async () => {
  await send("checkout", HIDDEN);
  await send("checkout", HIDDEN, GOOD);
  await send("checkout", OTHER_SPAN);
  await send("search", GOOD);
  await stop();
  await start();
  expect(await shown()).toEqual(["checkout unread"]);
  await send("checkout", GOOD);
  expect((await viewer.request("/api/traces")).body).toMatchObject({ problem: null, notices: [] });
});

test("a dismissed problem stays dismissed while it goes on, and a new one shows", async () => {
  await send("mixed", HIDDEN);
  await dismissAll();
  for (const span of [HIDDEN, GOOD, HIDDEN]) await send("mixed", span);
  expect(await shown()).toEqual([]);
  await send("mixed", OWN_CALL);
  await send("another", HIDDEN);
  expect(await shown()).toEqual(["another unread", "mixed unread"]);
});

test("a name that is no valid tag is not kept, and its service is still told from others", async () => {
  await send("secret\nname", HIDDEN);
  await send("other\nname", GOOD);
  expect(await shown()).toEqual(["null unread"]);
});

test("a span around a call of an earlier batch is no lost call, and one at another time is", async () => {
  await post(placedOtlp([[GOOD, 7, 10, 15]], "wrapping"));
  expect((await post(placedOtlp([[OWN_CALL, 7, 9, 16]], "wrapping"), viewer)).body).toEqual({});
  expect(await shown()).toEqual([]);
  expect((await post(placedOtlp([[OWN_CALL, 7, 20, 25]], "wrapping"), viewer)).body.partialSuccess.rejectedSpans).toBe("1");
  expect(await shown()).toEqual(["wrapping unread"]);
});

test("logs and metrics are answered with a success, whatever they hold", async () => {
  const bodies = [METRICS_BODY, toProtobuf(otlpLogs("gen_ai.choice", { "gen_ai.system": "openai" })), Buffer.from("gen_ai.")];
  for (const signal of ["logs", "metrics"])
    for (const body of [...bodies, Buffer.alloc(9 * 1024 * 1024)]) {
      const { status, text } = await receiver.request(`/v1/${signal}`, { method: "POST", body, headers: AS_PROTOBUF });
      expect([status, text]).toEqual([200, expect.stringContaining(`keeps no ${signal}`)]);
    }
  expect(await shown()).toEqual([]);
});

test("messages to Claude in log records are said once, until their service's spans have them", async () => {
  const logs = otlpLogs("gen_ai.user.message", { "gen_ai.system": "anthropic" }, "logging");
  const headers = { ...AS_PROTOBUF, "content-encoding": "gzip" };
  for (const init of [{ json: logs }, { body: gzipSync(toProtobuf(logs)), headers }])
    expect((await receiver.request("/v1/logs", { method: "POST", ...init })).text).toContain("put them on its spans");
  expect(await notices()).toMatchObject([{ service: "logging", message: expect.stringContaining("put them on its spans") }]);
  await send("logging", GOOD);
  expect(await shown()).toEqual([]);
});

test.runIf(POSTGRES_URL)("a problem that was over for a while is new when it comes back", async () => {
  await send("relapsing", HIDDEN);
  await dismissAll();
  await send("relapsing", GOOD);
  await query(database, "update trace_notices set seen_at = now() - interval '1 hour' where service = 'relapsing'");
  await send("relapsing", HIDDEN);
  expect(await shown()).toEqual(["relapsing unread"]);
});

test.runIf(POSTGRES_URL)("a batch that brings no news takes no lock on the notices", async () => {
  await send("steady", HIDDEN, GOOD);
  const blocker = postgres(database.url, { max: 1 });
  onTestFinished(() => blocker.end());
  await blocker.unsafe("begin; lock table trace_notices in exclusive mode");
  expect((await send("steady", HIDDEN, GOOD)).status).toBe(200);
});

test.runIf(POSTGRES_URL)("the number of rows is bounded, however many services send", async () => {
  const groupOf = (name: string) => otlp([OWN_CALL], { "service.name": name }).resourceSpans[0];
  for (let batch = 0; batch < 7; batch++)
    await post({ resourceSpans: Array.from({ length: 200 }, (_, n) => groupOf(`pod ${batch} ${n}`)) });
  expect(await query(database, "select count(*)::int from trace_notices")).toEqual([{ count: 1000 }]);
  expect(await notices()).toHaveLength(50);
  expect(receiver.output()).not.toContain("failed");
});
