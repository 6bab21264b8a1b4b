import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { deflateSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { capture } from "@/lib/capture";
import { Agent } from "@/test/support/conversation";
import { earlyServer, rawServer, stubDashboard } from "@/test/support/early-server";
import { judge } from "@/test/support/judge";
import { loopback, messagesApi } from "@/test/support/loopback-api";
import { scratch } from "@/test/support/scratch";
import { eventsOf, formatSseEvent, framesOf } from "@/test/support/wire";

const KEY = "opaque-credential-1234";
const BODY = { model: "claude-fable-5-1", max_tokens: 100, messages: [{ role: "user", content: "Hi." }] };
const POST = { method: "POST", body: JSON.stringify(BODY) };
const [START, ...REST] = eventsOf(new Agent().turn().log.records[0].response.body).map(formatSseEvent);

async function serving(handler) {
  const server = await loopback(handler);
  onTestFinished(server.close);
  return server;
}

async function capturing(handler = messagesApi(), options = {}) {
  const api = await serving(handler);
  const file = scratch()("log.jsonl");
  const warnings = [];
  const { fetch, flush } = capture({ file, onWarning: (message) => warnings.push(message), ...options });
  const logged = async () => {
    await flush();
    return existsSync(file) ? readFileSync(file, "utf8") : "";
  };
  const records = async () => (await logged()).split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  const url = `${api.url}/v1/messages`;
  return { api, url, fetch, flush, warnings, logged, records, post: (init = {}) => fetch(url, { ...POST, ...init }) };
}

/** A stream that stays open until the test ends it. */
async function streaming() {
  const open = [];
  const setup = await capturing((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(START);
    open.push(response);
  });
  return { ...setup, open };
}

const firstText = async (reader) => new TextDecoder().decode((await reader.read()).value);

test("the SDK's calls, streamed or not, make a log that shows the edit, with session and tags", async () => {
  let session = "first";
  const { api, fetch, logged, records } = await capturing(messagesApi(), { session: () => session, tags: ["ci", " ci", ""] });
  const client = new Anthropic({ baseURL: api.url, apiKey: KEY, authToken: null, maxRetries: 0, fetch });
  const reply = await client.messages.stream(BODY).finalMessage();
  const messages = [...BODY.messages, { role: "assistant", content: reply.content }, { role: "user", content: "More." }];
  await client.messages.create({ ...BODY, messages });
  session = "second";
  await expect(client.messages.create({ ...BODY, messages, system: "Late." })).rejects.toThrow("bound to a different");

  const { report } = await judge(await logged());
  expect(report.requests.map(({ blocks }) => blocks.map(({ verdict }) => verdict))).toEqual([[], ["valid"], ["prefix_mismatch"]]);
  expect((await records()).map((record) => [record.session, record.prefixscope.tags])).toEqual(
    ["first", "first", "second"].map((id) => [id, ["ci"]]),
  );
  expect(await logged()).not.toContain(KEY);
});

test("Bedrock's binary stream is read back from the log", async () => {
  const [first, second] = new Agent().turns(2).log.records;
  const replies = [first, second].map(({ response }) =>
    framesOf(eventsOf(response.body).map((event) => ["chunk", { bytes: btoa(JSON.stringify(event)) }])),
  );
  const { api, fetch, logged } = await capturing((_, response) =>
    response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" }).end(replies.shift()),
  );
  for (const { request } of [first, second]) {
    const body = Buffer.from(JSON.stringify({ ...request.body, model: undefined, anthropic_version: "bedrock-2023-05-31" }));
    await (
      await fetch(`${api.url}/model/us.anthropic.claude-fable-5-1/invoke-with-response-stream`, { method: "POST", body })
    ).blob();
  }
  const { report } = await judge(await logged());
  expect(report).toMatchObject({ status: "healthy", requests: [{}, { model: "claude-fable-5-1", parent: { inferred: false } }] });
});

test("a call and its reply are what they are without it, in every form", async () => {
  const { api, url, fetch, records } = await capturing((request, response) => {
    if (request.url === "/old/v1/messages") response.writeHead(307, { location: "/v1/messages" }).end();
    else response.writeHead(429, "Slow down", { "set-cookie": ["a=1", "b=2"], date: "now" }).end('{\n"error": {"message": "é"}}');
  });
  const calls = [
    () => [url, POST],
    () => [new URL(url), { ...POST, body: new Blob([JSON.stringify(BODY, null, 2)]) }],
    () => [new Request(url, POST)],
    () => [`${api.url}/old/v1/messages`, POST],
  ];
  const seen = async (send, call) => {
    const response = await send(...call());
    const { status, statusText, ok, url, redirected, type, headers } = response.clone();
    return [status, statusText, ok, url, redirected, type, [...headers], await response.text(), api.received.at(-1)];
  };
  for (const call of calls) expect(await seen(fetch, call)).toEqual(await seen(globalThis.fetch, call));
  expect((await records()).map(({ request }) => request.body)).toEqual(calls.map(() => BODY));
});

test("each chunk arrives before the next is sent", async () => {
  const { post, open, records } = await streaming();
  const reader = (await post()).body.getReader();
  expect(await firstText(reader)).toBe(START);
  open[0].end(REST.join(""));
  expect(await firstText(reader)).toBe(REST.join(""));
  expect((await records())[0].response.body).toBe(START + REST.join(""));
});

test.each([
  ["cancels", (reader) => reader.cancel()],
  ["aborts", (reader, controller) => expect(controller.abort() ?? reader.read()).rejects.toMatchObject({ name: "AbortError" })],
])("a caller that %s a stream stops the call, and what came is logged", async (_, stop) => {
  const { post, open, records } = await streaming();
  const controller = new AbortController();
  const reader = (await post({ signal: controller.signal })).body.getReader();
  await reader.read();
  await Promise.all([once(open[0], "close"), stop(reader, controller)]);
  expect((await records())[0].response.body).toBe(START);
});

test("a stream that breaks gives its chunks and then its error", async () => {
  const { post, open, records } = await streaming();
  const reader = (await post()).body.getReader();
  await sleep(20);
  open[0].destroy();
  expect(await records()).toHaveLength(1);
  expect(await firstText(reader)).toBe(START);
  await expect(reader.read()).rejects.toThrow("terminated");
});

test("flush gives up on a call that is still open, and says so", async () => {
  const { post, flush, warnings } = await streaming();
  await post();
  expect(await flush(20)).toEqual({ dropped: 0, waiting: 1 });
  expect(warnings).toEqual([expect.stringContaining("1 call is still open or not uploaded yet")]);
});

test("a reply past the bound reaches the caller whole", async () => {
  const { post, flush, warnings } = await capturing((_, response) => response.end("x".repeat(3e6)), { maxQueueMb: 1 });
  const response = await post();
  expect(await flush()).toEqual({ dropped: 1, waiting: 0 });
  expect(await response.text()).toHaveLength(3e6);
  expect(warnings).toEqual([expect.stringContaining("A call is larger than the limit of 1 MB")]);
});

test("a call that is larger than the queue is dropped for that reason, and the next is logged", async () => {
  const { post, records, warnings } = await capturing(undefined, { maxQueueMb: 0.5 });
  await post({ body: JSON.stringify({ ...BODY, system: "x".repeat(600_000) }) });
  await post();
  expect(await records()).toMatchObject([
    { prefixscope: { gap: { reason: "calls_dropped", count: 1 } } },
    { request: { body: BODY } },
  ]);
  expect(warnings).toEqual([expect.stringContaining("A call is larger than the limit of 0.5 MB")]);
});

test("a burst of 4 MB calls is in the file as the calls end, with none dropped", async () => {
  const file = scratch()("log.jsonl");
  const { post, warnings } = await capturing((_, response) => response.end("{}"), { file });
  const body = JSON.stringify({ ...BODY, system: "x".repeat(4e6) });
  await Promise.all(Array.from({ length: 16 }, async () => (await post({ body })).text()));
  const lines = readFileSync(file, "latin1").trim().split("\n");
  expect(lines.map((line) => line.includes(body))).toEqual(Array(16).fill(true));
  expect(warnings).toEqual([]);
});

test("a file that could not be written says so once it can", async () => {
  const path = scratch();
  const { post } = await capturing(undefined, { file: path("later/log.jsonl"), session: "chat" });
  await (await post()).text();
  mkdirSync(path("later"));
  await (await post()).text();
  const { report } = await judge(readFileSync(path("later/log.jsonl"), "utf8"));
  expect(report).toMatchObject({ requests: [{}], doubts: [{ reason: "calls_dropped" }] });
});

test.skipIf(process.platform === "win32")("a pipe that nobody reads costs lines, and no call", async () => {
  const file = scratch()("pipe");
  execFileSync("mkfifo", [file]);
  const { post, flush } = await capturing(undefined, { file });
  const body = JSON.stringify({ ...BODY, system: "x".repeat(2e6) });
  for (const _ of [1, 2]) expect(await (await post({ body })).json()).toMatchObject({ type: "message" });
  expect(await flush()).toEqual({ dropped: 2, waiting: 0 });
});

test("a deflate reply is logged with its body", async () => {
  const { post, records } = await capturing((_, response) =>
    response.writeHead(200, { "content-encoding": "deflate" }).end(deflateSync('{"id":"a"}')),
  );
  expect(await (await post()).json()).toEqual({ id: "a" });
  expect(await records()).toMatchObject([{ response: { body: { id: "a" } } }]);
});

test.each([
  ["a status that no Response can be made with", "799 Odd", 799],
  ["a reason that no Response can be made with", "429 \xe2\x82\xac", 429],
])("%s reaches the caller, and the reply is logged", async (_, line, status) => {
  const api = await rawServer(`HTTP/1.1 ${line}\r\ncontent-length: 10\r\n\r\n{"id":"a"}`);
  const { fetch, records } = await capturing();
  const seen = async (send) => {
    const response = await send(`${api}/v1/messages`, POST);
    return [response.status, response.statusText, response.ok, response.clone().status, await response.text()];
  };
  expect(await seen(fetch)).toEqual(await seen(globalThis.fetch));
  expect(await records()).toMatchObject([{ response: { status, body: { id: "a" } } }]);
});

test("a reply whose body is no web stream is left alone, and a warning says that the log lacks it", async () => {
  const reply = { status: 200, headers: new Headers(), body: Readable.from(["{}"]) };
  const { post, records, warnings } = await capturing(undefined, { fetch: async () => reply });
  expect(await post()).toBe(reply);
  expect(await records()).toMatchObject([{ response: { status: 200 } }]);
  expect(warnings).toEqual([expect.stringContaining("logged without its body")]);
});

test("a refusal that comes before the body is sent reaches the caller, and is logged", async () => {
  const api = await earlyServer((_, response) => response.writeHead(413).end('{"error":{"message":"Large."}}'));
  const { fetch, records } = await capturing();
  const response = await fetch(`${api}/v1/messages`, { ...POST, body: JSON.stringify({ ...BODY, system: "x".repeat(8e6) }) });
  expect([response.status, await response.json()]).toEqual([413, { error: { message: "Large." } }]);
  expect((await records()).map(({ response }) => response.status)).toEqual([413]);
});

test("a Retry-After that comes before a large upload is read is honoured", async () => {
  const dashboard = await stubDashboard((attempt) => attempt === 1 && { code: "disk_full", retryAfter: "2" });
  const { post, flush, warnings } = await capturing(undefined, { file: undefined, url: dashboard.url });
  await post({ body: JSON.stringify({ ...BODY, system: "x".repeat(8e6) }) });
  expect(await flush(30_000)).toEqual({ dropped: 0, waiting: 0 });
  expect(dashboard.attempts[1] - dashboard.attempts[0]).toBeGreaterThan(1900);
  expect(JSON.parse(dashboard.bodies[0]).request.body.system).toHaveLength(8e6);
  expect(warnings).toEqual([expect.stringContaining("It is disk_full.")]);
});

test("a line that an earlier process left cut off does not take the next with it", async () => {
  const file = scratch({ "log.jsonl": '{"request":{"bo' })("log.jsonl");
  const { post, flush } = await capturing(undefined, { file });
  for (const _ of [1, 2]) await post().then(() => flush());
  const { report } = await judge(readFileSync(file, "utf8"));
  expect(report).toMatchObject({ requests: [{}, {}], problems: [{ line: 1 }] });
});

test("no credential is kept, wherever it stands", async () => {
  const { url, fetch, logged } = await capturing((_, response) =>
    response.writeHead(401, { "set-cookie": KEY }).end(`{"error":{"message":"Who is ${KEY}? Try sk-ant-${"9".repeat(9)}."}}`),
  );
  const image = { type: "image", source: { type: "url", url: `https://files.example/a.png?signature=${KEY}` } };
  const body = {
    ...BODY,
    messages: [{ role: "user", content: [image] }],
    metadata: { user_id: KEY },
    mcp_servers: [{ type: "url", url: `https://kim:${KEY}@mcp.example/`, authorization_token: KEY }],
  };
  const headers = { authorization: `Bearer ${KEY}`, "x-amz-security-token": KEY, cookie: KEY, "x-own": KEY };
  await fetch(`${url}?key=${KEY}`, { method: "POST", headers, body: JSON.stringify(body) });
  expect(await logged()).toMatch(/a\.png#query-\w{8}.*Who is \(masked\)/);
  expect(await logged()).not.toMatch(new RegExp(`${KEY}|999999999`));
});

test("other traffic is passed on untouched, and not logged", async () => {
  const reply = new Response("other");
  const { api, fetch, logged } = await capturing(undefined, { fetch: async () => reply });
  const note = { method: "POST", body: JSON.stringify({ messages: ["Hi."] }) };
  const calls = [["/v1/messages"], ["/v1/files", note], ["/chat/messages", note], ["/model/amazon.nova-pro/converse", POST]];
  for (const [path, init] of calls) expect(await fetch(api.url + path, init)).toBe(reply);
  expect(await logged()).toBe("");
});

test("a failure of the network is the caller's own error", async () => {
  const error = new TypeError("fetch failed");
  const { post, records } = await capturing(undefined, { fetch: () => Promise.reject(error) });
  await expect(post()).rejects.toBe(error);
  expect((await records()).map(({ request, response }) => [request.body, response])).toEqual([[BODY, undefined]]);
});

const fail = () => {
  throw new Error("Broken.");
};

test.each([
  ["a file that cannot be written", { file: "/" }, {}, /Cannot write to \/ .*So far, 1 call was dropped from the log/],
  ["a session that throws", { session: fail }, {}, "the `session` function threw"],
  ["a streamed request", {}, { body: new Blob([POST.body]).stream(), duplex: "half" }, "body is a stream"],
  ["no destination", { file: undefined }, {}, "neither `file` nor `url` is set"],
  ["a wrong address", { url: "dashboard" }, {}, "`url` must be an http or https address"],
  ["a token that no header can hold", { url: "http://127.0.0.1:1", token: "a\nb" }, {}, "`token` must be an API token"],
])("%s fails no call, and gives a warning", async (_, options, init, warning) => {
  const { post, flush, warnings } = await capturing(undefined, options);
  expect(await (await post(init)).json()).toMatchObject({ type: "message" });
  await flush();
  expect(warnings).toEqual([expect.stringMatching(warning)]);
});

test("while a dashboard hangs, calls go on, the queue stays bounded, and the drops are counted", async () => {
  const held = [];
  const dashboard = await serving((_, response) => held.push(response));
  const { post, flush, warnings } = await capturing(undefined, { file: undefined, url: dashboard.url, maxQueueMb: 1 });
  const body = JSON.stringify({ ...BODY, system: "x".repeat(300_000) });
  for (let call = 0; call < 11; call++) await (await post({ body })).text();
  await expect.poll(() => warnings.at(-1)).toContain("The upload queue is full (1 MB). So far, 8 calls were dropped");
  expect(await flush(20)).toEqual({ dropped: 8, waiting: 3 });
});

test("a busy dashboard is asked again after its Retry-After, and one that refuses is not", async () => {
  const statuses = [503, 201, 401];
  const times = [];
  const dashboard = await serving((_, response) => {
    times.push(Date.now());
    response.writeHead(statuses.shift(), { "retry-after": "1" }).end('{"error":{"message":"Sign in."}}');
  });
  const { post, flush, warnings } = await capturing(undefined, {
    file: undefined,
    url: `${dashboard.url}/base/`,
    token: "t",
    tags: ["a&b"],
  });
  await post({ headers: { "x-api-key": KEY } });
  expect(await flush()).toEqual({ dropped: 0, waiting: 0 });
  expect(times[1] - times[0]).toBeGreaterThan(900);
  expect(dashboard.received[1]).toMatchObject({
    url: "/base/api/imports?name=capture.jsonl&tag=a%26b",
    headers: { authorization: "Bearer t" },
  });
  await post();
  expect(await flush()).toEqual({ dropped: 1, waiting: 0 });
  expect(warnings.at(-1)).toContain(`${dashboard.url} answered 401. Sign in.`);
});

test("calls reach a dashboard without a flush, several in one upload", async () => {
  const dashboard = await serving((_, response) => response.writeHead(201).end());
  const { fetch } = capture({ url: dashboard.url, fetch: async () => Response.json({}) });
  await Promise.all([1, 2, 3].map(() => fetch("http://127.0.0.1/v1/messages", POST)));
  await expect
    .poll(() => dashboard.received.map(({ body }) => String(body).match(/\n/g).length), { timeout: 20_000 })
    .toEqual([3]);
});

test("flush waits for the calls before it, and not for those that follow", async () => {
  const held = [];
  const dashboard = await serving((_, response) => held.push(response));
  const { post, flush } = await capturing(undefined, { file: undefined, url: dashboard.url });
  await post();
  const flushed = flush(50_000);
  await expect.poll(() => held.length).toBe(1);
  await post();
  await flush(50);
  held[0].writeHead(201).end();
  expect(await flushed).toEqual({ dropped: 0, waiting: 0 });
});

test("it runs with the web's globals alone", async () => {
  const { outputFiles } = await build({ entryPoints: ["lib/capture/index.ts"], bundle: true, write: false, globalName: "built" });
  const web = {
    fetch,
    Headers,
    Response,
    ReadableStream,
    Blob,
    URL,
    URLSearchParams,
    AbortSignal,
    TextDecoder,
    TextEncoder,
    Uint8Array,
    btoa,
    setTimeout,
    clearTimeout,
  };
  const api = await serving(messagesApi());
  const dashboard = await serving((_, response) => response.writeHead(201).end());
  const wrapped = runInNewContext(`${outputFiles[0].text}; built`, web).capture({ url: dashboard.url });
  await (await wrapped.fetch(`${api.url}/v1/messages`, POST)).json();
  await wrapped.flush();
  expect(JSON.parse(String(dashboard.received[0].body))).toMatchObject({
    request: { body: BODY },
    response: { body: { type: "message" } },
  });
});
