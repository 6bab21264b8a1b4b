import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { capture } from "@/lib/capture";
import {
  answerInTurn,
  expectOutcome,
  GATEWAY_CASES,
  readOutcome,
  THINKING,
  toChatBody,
  toChunk,
  toCompletion,
} from "@/test/support/chat-gateway";
import { stubDashboard } from "@/test/support/early-server";
import { loopback } from "@/test/support/loopback-api";
import { scratch } from "@/test/support/scratch";

const MODEL = "claude-fable-5-1";
const KEY = "gateway-credential-1234";

async function startCapture(handler, options = {}) {
  const gateway = await loopback(handler);
  onTestFinished(gateway.close);
  const file = scratch()("log.jsonl");
  const warnings = [];
  const wrapper = capture({ file, onWarning: (message) => warnings.push(message), ...options });
  const readLog = () => (existsSync(file) ? readFileSync(file, "utf8") : "");
  const post = (body: object, init = {}, path = "/v1/chat/completions") =>
    wrapper.fetch(gateway.url + path, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${KEY}` },
      ...init,
    });
  return { ...wrapper, gateway, warnings, readLog, post };
}

const replying = (reply: object) => (_, response) => response.end(JSON.stringify(reply));

test.each(GATEWAY_CASES)("$name", async (gatewayCase) => {
  const dashboard = await stubDashboard(() => false);
  const { post, readLog, warnings, flush, countOtherVendorCalls } = await startCapture(answerInTurn(gatewayCase.calls), {
    url: dashboard.url,
  });
  for (const { path, body, reply } of gatewayCase.calls) expect(await (await post(body, {}, path)).json()).toEqual(reply);
  await flush();
  for (const log of [readLog(), dashboard.bodies.join("")])
    expect(readOutcome(log, warnings, countOtherVendorCalls())).toEqual(expectOutcome(gatewayCase));
});

test("a stream is logged at [DONE] while its connection is open, and an aborted one as far as it came", async () => {
  const start = toChunk(MODEL, THINKING);
  const texts = [`${start}data: [DONE]\n\n`, start];
  const { post, readLog, flush } = await startCapture((_, response) => response.writeHead(200).write(texts.shift()));
  await (await post(toChatBody("smart"))).body.getReader().read();
  expect(JSON.parse(readLog()).response.body).toContain("[DONE]");

  const aborter = new AbortController();
  await (await post(toChatBody("smart"), { signal: aborter.signal })).body.getReader().read();
  aborter.abort();
  await flush();
  expect(JSON.parse(readLog().split("\n")[1]).response.body).toBe(start);
});

test("no credential of the gateway's is logged, and the model's words stay as they are", async () => {
  const content = "See https://docs.example/a?page=2 and sk-learn.";
  const failure = `data: ${JSON.stringify({ id: "gen-1", error: { message: `${KEY} sk-or-v1-c4nary` }, choices: [] })}\n\n`;
  const replies = [JSON.stringify({ ...toCompletion(MODEL, { content }), debug: KEY }), toChunk(MODEL, { content }) + failure];
  const { post, readLog } = await startCapture((_, response) => response.end(replies.shift()));
  const body = {
    model: MODEL,
    messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "https://f.example/a.png?sig=c4nary" } }] }],
    tools: [{ type: "mcp", server_url: "https://mcp.example/?key=c4nary", headers: { "x-own": "c4nary" } }],
    user: "c4nary@example.com",
    fallbacks: [{ model: "other", api_key: "c4nary" }],
    user_config: { model_list: [{ litellm_params: { api_key: "c4nary" } }] },
  };
  for (const _ of [1, 2]) await (await post(body)).text();
  expect(readLog()).not.toMatch(new RegExp(`${KEY}|c4nary`));
  expect(readLog().split(content)).toHaveLength(3);
});

test.each([
  ["a body that is a stream", {}, (text) => ({ body: new Blob([text]).stream(), duplex: "half" }), "is a stream"],
  ["a body that is no JSON", {}, (text) => ({ body: text.slice(0, -1) }), "not JSON"],
  ["a call past the limit", { maxQueueMb: 0.0001 }, () => ({}), "larger than the limit"],
  ["a session that throws", { session: () => JSON.parse("") }, () => ({}), "`session` function"],
])("%s leaves a gap and one warning for Claude, and neither for another vendor", async (_, options, toInit, warning) => {
  for (const [model, gaps] of [
    [MODEL, 4],
    ["gpt-5", 0],
  ] as const) {
    const { post, readLog, warnings, countOtherVendorCalls } = await startCapture(replying(toCompletion(model)), options);
    for (const _ of [1, 2, 3, 4]) await (await post({}, toInit(JSON.stringify(toChatBody(model))))).json().catch(() => {});
    expect(readOutcome(readLog(), warnings, countOtherVendorCalls())).toMatchObject({
      logged: [],
      gaps,
      warnings: gaps ? [expect.stringContaining(warning)] : [],
      others: 4 - gaps,
    });
  }
});

test("an alias's earlier calls that no longer fit in memory leave a gap", async () => {
  const messages = [{}, {}, THINKING];
  const { post, readLog, warnings } = await startCapture((_, response) =>
    response.end(JSON.stringify(toCompletion("smart", messages.shift()))),
  );
  for (const length of [5e6, 5e6, 1]) await (await post(toChatBody("smart", "x".repeat(length)))).text();
  const { logged, gaps } = readOutcome(readLog(), warnings, 0);
  expect([logged.length, gaps]).toEqual([2, 1]);
});

test("a vendor's own API gets no look, even with Claude's thinking, and a batch for Claude leaves a gap", async () => {
  const reply = new Response("{}");
  const { fetch, readLog, warnings, countOtherVendorCalls } = await startCapture(replying({}), { fetch: async () => reply });
  const post = (url: string, body: object) => fetch(url, { method: "POST", body: JSON.stringify(body) });
  expect(await post("https://api.openai.com/v1/chat/completions", toChatBody("smart", "Hi.", THINKING))).toBe(reply);
  expect(await post("https://api.example/v1/messages/batches", { requests: [{ params: toChatBody(MODEL) }] })).toBe(reply);
  expect(readOutcome(readLog(), warnings, countOtherVendorCalls())).toMatchObject({
    logged: [],
    gaps: 1,
    warnings: [expect.stringContaining("Message Batches")],
    others: 1,
  });
});
