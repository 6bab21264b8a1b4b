import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { get, type ServerResponse } from "node:http";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { expect, onTestFinished, test } from "vitest";
import { CALLS, SECRET, VERDICTS } from "@/test/support/formats";
import { loopback, messagesApi } from "@/test/support/loopback-api";
import { read } from "@/test/support/read";
import { recordingOf } from "@/test/support/recording";
import { scratch } from "@/test/support/scratch";
import { startServer } from "@/test/support/server";
import { eventsOf, formatSseEvent } from "@/test/support/wire";

const SOON = { timeout: 20_000 };
const SETTINGS = { model: "claude-fable-5-1", max_tokens: 1000 };

async function recording(handler = messagesApi("old"), args: string[] = [], prefix = "") {
  const api = await loopback(handler);
  onTestFinished(api.close);
  const recorder = await recordingOf(api.url + prefix, args);
  const { url } = recorder;
  return {
    ...recorder,
    api,
    client: new Anthropic({ baseURL: url, apiKey: SECRET, authToken: null, maxRetries: 0 }),
    post: (init = {}) => fetch(`${url}/v1/messages`, { method: "POST", body: JSON.stringify(CALLS[0].body), ...init }),
  };
}

async function converse(client: Anthropic, streams: boolean) {
  const messages = [];
  for (const day of [5, 5, 6]) {
    messages.push({ role: "user", content: "Go on." });
    const body = { ...SETTINGS, system: `Today is 2026-10-0${day}.`, messages, metadata: { user_id: SECRET } };
    const reply = await (streams ? client.messages.stream(body).finalMessage() : client.messages.create(body));
    messages.push({ role: "assistant", content: reply.content });
  }
}

test.each([false, true])("the SDK works through it and its log gets the right verdicts (streaming: %s)", async (streams) => {
  const { client, api, out, finish } = await recording();
  await converse(client, streams);
  const log = await finish();
  expect(log.verdicts).toEqual(VERDICTS);
  expect(log.report.requests[2].blocks).toMatchObject([{ reported: null }, { reported: null }]);
  expect(JSON.stringify(api.received[0].headers)).toContain(SECRET);
  expect(readFileSync(out, "utf8")).not.toContain(SECRET);
  expect(statSync(out).mode & 0o777).toBe(0o600);
});

test.each([false, true])("so does its tool runner (streaming: %s)", async (stream) => {
  const { client, api, finish } = await recording();
  const lookUp = betaTool({ name: "look_up", description: "Looks up.", inputSchema: { type: "object" }, run: () => "Found." });
  const messages = [{ role: "user", content: "Look twice." }];
  const last = await client.beta.messages.toolRunner({ ...SETTINGS, stream, system: "Rules.", tools: [lookUp], messages });
  expect(last.content[1].text).toBe("Answer 3.");
  expect(JSON.parse(String(api.received[2].body)).thread).toMatchObject({ type: "continue" });
  const { report } = await finish();
  expect(report.conversations).toMatchObject([{ status: "healthy", turns: 3 }]);
});

test("--report-mismatches adds the beta header to the client's own, and --url sends each call on with its --tag", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const { client, api, printed, finish } = await recording(messagesApi("old"), [
    "--report-mismatches",
    "--url",
    server.url,
    "--tag",
    "live",
  ]);
  await converse(client.withOptions({ defaultHeaders: { "anthropic-beta": "own-beta" } }), true);
  expect(api.received[0].headers["anthropic-beta"]).toBe("own-beta,thinking-binding-controls-2026-08-01");
  const sessions = async () => (await server.request("/api/sessions")).body.sessions;
  await expect.poll(sessions, SOON).toMatchObject([{ status: "broken", turns: 3, tags: ["live"], file: "log.jsonl" }]);
  expect((await finish()).report.requests[2].blocks).toMatchObject([{ reported: "flagged" }, { reported: "flagged" }]);
  expect(printed.stdout.match(/\/sessions\/\w+/g)).toEqual([`/sessions/${(await sessions())[0].id}`]);
});

test("without a dashboard, --tag goes into the log", async () => {
  const { client, out, finish } = await recording(messagesApi(), ["--tag", "later"]);
  await client.messages.create({ ...SETTINGS, messages: [{ role: "user", content: "Hi." }] });
  await finish();
  expect(JSON.parse(readFileSync(out, "utf8")).prefixscope.tags).toEqual(["later"]);
});

test("bytes, path, query, status and headers pass unchanged both ways", async () => {
  const refusal = '{ "type":"error",\n "error":{"type":"rate_limit_error","message":"é"}}';
  const { api, url, finish } = await recording(
    (_, response) => response.writeHead(429, { "retry-after": "7" }).end(refusal),
    [],
    "/gateway/",
  );
  const body = `  ${JSON.stringify(CALLS[0].body, null, 3)}\r\n`;
  const response = await fetch(`${url}/v1/messages?key=${SECRET}`, { method: "POST", body, headers: { "x-own": "1" } });
  expect([response.status, response.headers.get("retry-after"), await response.text()]).toEqual([429, "7", refusal]);
  expect(api.received).toMatchObject([
    { url: `/gateway/v1/messages?key=${SECRET}`, headers: { "x-own": "1" }, body: Buffer.from(body) },
  ]);
  await (await fetch(`${url}/v1/models`)).text();
  expect((await finish()).requests).toMatchObject([{ url: `${api.url}/gateway/v1/messages`, response: { status: 429 } }]);
});

test.each(["client", "upstream"])("a stream flows before it ends, and when the %s breaks off so does the other", async (side) => {
  const start = eventsOf(CALLS[0].reply).slice(0, 5).map(formatSseEvent).join("");
  let upstream: ServerResponse;
  const { post, finish } = await recording((_, response) => {
    upstream = response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(start);
  });
  const reader = (await post()).body.getReader();
  expect(String(Buffer.from((await reader.read()).value))).toBe(start);
  if (side === "client") await Promise.all([once(upstream, "close"), reader.cancel()]);
  else await expect(upstream.destroy() && reader.read()).rejects.toThrow();
  expect((await finish()).requests).toMatchObject([{ response: { status: 200, partial: true } }]);
});

test("a stream that Ctrl-C cuts off is logged as far as it came", async () => {
  const { post, finish } = await recording((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(formatSseEvent(eventsOf(CALLS[0].reply)[0]));
  });
  await (await post()).body.getReader().read();
  expect((await finish()).requests).toMatchObject([{ response: { status: 200, partial: true } }]);
});

const THROW_ON_SIGUSR2 = "--import=data:text/javascript,process.on('SIGUSR2',()=>{throw(Error())})";

test.each([
  ["SIGHUP", 0],
  ["SIGQUIT", 0],
  ["SIGUSR2", 2],
])("with its terminal closed, %s (SIGUSR2 throws) loses no call, ended or open", async (signal, code) => {
  const open: ServerResponse[] = [];
  const api = await loopback((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(formatSseEvent(eventsOf(CALLS[open.length].reply)[0]));
    open.push(response);
  });
  const dashboard = await loopback((_, response) => response.writeHead(201).end('{"sessions":[{"url":"a link"}]}'));
  onTestFinished(() => [api, dashboard].forEach(({ close }) => void close()));
  const { url, out, child, ended } = await recordingOf(api.url, ["--url", dashboard.url], { NODE_OPTIONS: THROW_ON_SIGUSR2 });
  const post = ({ body }) => fetch(`${url}/v1/messages`, { method: "POST", body: JSON.stringify(body) });
  const [first, second] = [await post(CALLS[0]), await post(CALLS[1])];
  child.stdout.destroy();
  child.stderr.destroy();
  open[0].end();
  await first.text();
  child.kill(signal);
  // It takes no new connection once it is stopping.
  await expect.poll(() => fetch(url, { headers: { origin: "http://site.example" } }).catch(() => null), SOON).toBeNull();
  open[1].end();
  await second.text();
  expect((await ended).code).toBe(code);
  expect((await read(readFileSync(out))).requests).toHaveLength(2);
  expect(dashboard.received.map(({ body }) => body).join("")).toBe(readFileSync(out, "utf8"));
});

test("an upstream that is away gives a 502 that names it", async () => {
  const { api, client } = await recording();
  api.close();
  await expect(converse(client, false)).rejects.toMatchObject({ status: 502, message: expect.stringContaining(api.url) });
});

test("no call fails because the file or the dashboard does", async () => {
  const dashboard = await loopback(() => {});
  dashboard.close();
  const { client, api, printed } = await recording(messagesApi("old"), [
    "--out",
    scratch()("no/folder.jsonl"),
    "--url",
    dashboard.url,
  ]);
  await converse(client, true);
  expect(api.received).toHaveLength(3);
  await expect.poll(() => printed.stderr, SOON).toMatch(/Cannot write to.*No answer from.*the upload will be retried/s);
});

test("a website cannot use it", async () => {
  const { api, url, post } = await recording();
  expect((await post({ headers: { origin: "https://example.com" } })).status).toBe(403);
  const [response] = await once(get(`${url}/v1/models`, { headers: { host: "example.com" } }), "response");
  expect(response.resume().statusCode).toBe(403);
  expect(api.received).toEqual([]);
});
