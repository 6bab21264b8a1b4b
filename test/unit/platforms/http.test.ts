import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, test } from "vitest";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { serveSimulator } from "@/test/support/served-simulator";

const BODY = { model: "claude-fable-5-1", max_tokens: 2000, messages: [{ role: "user", content: "Hi" }] };
const BYTES = Buffer.from(JSON.stringify(BODY));
const TOO_LONG = Buffer.alloc(32 * 2 ** 20 + 1, " ");

describe.each([1, 2] as const)("over HTTP/%i", (version) => {
  test.each([
    ["gzip", gzipSync(BYTES)],
    ["deflate", deflateSync(BYTES)],
    ["br", brotliCompressSync(BYTES)],
    ["deflate, GZIP", gzipSync(deflateSync(BYTES))],
  ])("a body in %s is answered and logged", async (encoding, bytes) => {
    const { send, listLogged } = await serveSimulator();
    const { status } = await send("/v1/messages", bytes, { version, headers: { "content-encoding": encoding } });
    expect(status).toBe(200);
    expect(listLogged()).toMatchObject([{ request: { body: BODY } }]);
  });

  test.each([
    ["too long", 413, "identity", TOO_LONG],
    ["too long once decompressed", 413, "gzip", gzipSync(TOO_LONG)],
    ["not compressed as it says", 400, "gzip", BYTES],
    ["cut off", 400, "gzip", gzipSync(BYTES).subarray(0, 40)],
    ["in an unknown encoding", 400, "zstd", BYTES],
  ])("a body that is %s is turned away", async (_, status, encoding, bytes) => {
    const { send, countTurnedAway, calls } = await serveSimulator();
    const response = await send("/v1/messages", bytes, { version, headers: { "content-encoding": encoding } });
    expect(response).toMatchObject({ status, body: { type: "error" } });
    expect([countTurnedAway(), calls.length]).toEqual([1, 0]);
  });

  test("a provider's host is served under any prefix, and a website is not", async () => {
    const { send, simulator } = await serveSimulator();
    const post = async (headers) => (await send("/team/anthropic/v1/messages?beta=true", BODY, { version, headers })).status;
    expect(await post({ host: "gateway.example:443" })).toBe(200);
    expect(await post({ host: "site.test" })).toBe(403);
    expect(await post({ host: "gateway.example", origin: "http://site.test" })).toBe(403);
    expect(simulator.unservedRequests).toEqual([
      expect.stringMatching(/^POST \/team\/anthropic\/v1\/messages: .*not websites/),
      expect.stringMatching(/^POST gateway\.example\/team\/anthropic\/v1\/messages: /),
    ]);
  });
});

test("the version is told from first bytes that arrive one at a time", async () => {
  const { port } = await serveSimulator();
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  await once(socket, "connect");
  const head = `POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: ${BYTES.length}\r\n\r\n`;
  for (const character of head + BYTES) {
    socket.write(character);
    await setImmediate();
  }
  expect(await text(socket)).toMatch(/^HTTP\/1\.1 200/);
});

test("draining closes idle connections, and counts a call that it cuts off", async () => {
  const { origin, port, send, drain, countTurnedAway } = await serveSimulator();
  const unused = connect(port, "127.0.0.1");
  const halfSent = connect(port, "127.0.0.1");
  halfSent.write("POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 99\r\n\r\n");
  const session = connectHttp2(origin).on("error", () => {});
  const stream = session.request({ ":method": "POST", ":path": "/v1/messages", expect: "100-continue" }).on("error", () => {});
  await Promise.all([once(halfSent, "data"), once(stream, "continue"), send("/v1/models")]);
  const closed = [unused.resume(), halfSent, session].map((connection) => new Promise((done) => connection.on("close", done)));
  await drain(0);
  expect(countTurnedAway()).toBe(2);
  await Promise.all(closed);
});

const CHAT = { messages: [{ role: "user", content: "Hi" }] };
const EMBEDDING = { inputText: "Hi" };
const ARN = "arn:aws:bedrock:us-east-1:123456789012";

test.each([
  ["Claude in the chat shape", "/v1/chat/completions", { ...CHAT, model: "anthropic/claude-fable-5.1" }, true],
  ["a gateway's alias in the chat shape", "/v1/chat/completions", { ...CHAT, model: "smart" }, true],
  ["a batch", "/v1/messages/batches", { requests: [{ params: BODY }] }, true],
  ["Text Completions", "/v1/complete", { model: "claude-2.1", prompt: "Hi" }, true],
  ["Claude at a gateway's own route", "/generate", BODY, true],
  ["Claude at another route of Bedrock", "/model/anthropic.claude-opus-5-5/invoke-with-bidirectional-stream", {}, true],
  ["Converse without messages", `/model/${ARN}:prompt/ABCDEFGHIJ/converse`, { promptVariables: {} }, true],
  ["telemetry", "/api/event_logging/batch", { events: [{ model: "claude-fable-5-1", role: "main" }] }, false],
  ["telemetry that names a model", "/api/metrics", { model: "claude-fable-5-1", tokens: 3 }, false],
  ["GPT in the chat shape", "/v1/chat/completions", { ...CHAT, model: "openai/gpt-5" }, false],
  ["Titan", "/model/amazon.titan-embed-text-v2%3A0/invoke", EMBEDDING, false],
  ["Titan behind an opaque ARN", `/model/${ARN}:application-inference-profile/a1b2c3/invoke`, EMBEDDING, false],
  ["Nova", "/model/us.amazon.nova-pro-v1:0/converse", CHAT, false],
  ["Nova by its ARN", `/model/${encodeURIComponent(`${ARN}:inference-profile/us.amazon.nova-pro-v1:0`)}/converse`, CHAT, false],
  ["Gemini", "/v1/projects/p/locations/global/publishers/google/models/gemini-3:generateContent", { contents: [] }, false],
])("%s is not served", async (_, path, body, failsRun) => {
  const { send, simulator, countTurnedAway, calls } = await serveSimulator();
  const { status } = await send(path, body, { headers: { host: "provider.example" } });
  expect([400, 404]).toContain(status);
  expect(simulator.unservedRequests).toEqual([expect.stringMatching(/^POST provider\.example\//)]);
  expect([countTurnedAway(), calls.length]).toEqual([Number(failsRun), 0]);
});

test("telemetry does not crowd a call to Claude out of the list, which shows no key from a URL", async () => {
  const { send, simulator } = await serveSimulator();
  for (let index = 0; index < 9; index++) await send(`/events/${index}`, {});
  await send("/c4nary-path-key/v1/chat/completions?key=c4nary", BODY);
  expect(simulator.unservedRequests).toHaveLength(5);
  expect(simulator.unservedRequests[0]).toMatch(/^POST \/masked-\w+\/v1\/chat\/completions: The simulator serves only/);
});

describe("the Models API", () => {
  const IDS = [...BUILT_IN_MODELS.rules.keys()];
  const connectSdk = async () => new Anthropic({ baseURL: `${(await serveSimulator()).origin}/team`, apiKey: "dummy" }).models;
  const collectIds = async (pages) => {
    const ids = [];
    for await (const { id } of pages) ids.push(id);
    return ids;
  };

  test("the SDK pages through the table in both directions", async () => {
    const models = await connectSdk();
    expect((await models.list()).data).toHaveLength(20);
    expect(await collectIds(models.list({ limit: 7 }))).toEqual(IDS);
    expect(await collectIds(models.list({ limit: 2, before_id: IDS[3] }))).toEqual([IDS[1], IDS[2], IDS[0]]);
    expect(await collectIds(models.list({ lifecycle: ["retired"] }))).toEqual([]);
    await expect(models.list({ limit: 0 })).rejects.toMatchObject({ status: 400 });
    await expect(models.list({ after_id: "none" })).rejects.toMatchObject({ status: 400 });
  });

  test("a model is found by any spelling, with the settings that it refuses", async () => {
    const models = await connectSdk();
    expect(await models.retrieve("claude-sonnet-4-5-20250929")).toMatchObject({
      id: "claude-sonnet-4-5",
      display_name: "Claude Sonnet 4.5",
      capabilities: { thinking: { types: { enabled: { supported: true } } } },
    });
    expect((await models.retrieve("claude-fable-5-1")).capabilities.thinking.types.enabled.supported).toBe(false);
    await expect(models.retrieve("claude-none")).rejects.toBeInstanceOf(Anthropic.NotFoundError);
  });
});
