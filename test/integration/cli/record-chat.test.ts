import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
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
import { runRecord, startUpstream } from "@/test/support/recorded-command";
import { recordingOf } from "@/test/support/recording";

const MODEL = "claude-fable-5-1";
const SOON = { timeout: 20_000 };

const post = (url: string, body: object, init = {}) => fetch(url, { method: "POST", body: JSON.stringify(body), ...init });

async function finishRecording({ finish, out, printed }: Awaited<ReturnType<typeof recordingOf>>) {
  await finish();
  await expect.poll(() => printed.stdout, SOON).toContain("Passed on");
  const others = Number(/Passed on (\d+)/.exec(printed.stdout)[1]);
  return readOutcome(readFileSync(out, "utf8"), printed.stderr.split("\n").filter(Boolean), others);
}

test.each(GATEWAY_CASES)("$name", async (gatewayCase) => {
  const recording = await recordingOf((await startUpstream(answerInTurn(gatewayCase.calls))).url);
  for (const { path, body, reply } of gatewayCase.calls)
    expect(await (await post(recording.url + path, body)).json()).toEqual(reply);
  expect(await finishRecording(recording)).toEqual(expectOutcome(gatewayCase));
});

test("a gateway's base URL is the upstream, --report-mismatches changes nothing, and an aborted stream is logged", async () => {
  const chunk = toChunk(MODEL, THINKING);
  const gateway = await startUpstream((_, response) => response.writeHead(200).write(chunk));
  const recording = await recordingOf(`${gateway.url}/api/v1`, ["--report-mismatches"]);
  const address = /OPENAI_BASE_URL=(\S+)/.exec(recording.printed.stdout)[1];
  const body = toChatBody("smart");
  const reader = (
    await post(`${address}/chat/completions`, body, { headers: { authorization: "Bearer c4nary-key" } })
  ).body.getReader();
  await reader.read();
  await reader.cancel();

  const [{ url, headers, body: received }] = gateway.received;
  expect([url, headers.authorization, headers["anthropic-beta"], String(received)]).toEqual([
    "/api/v1/chat/completions",
    "Bearer c4nary-key",
    undefined,
    JSON.stringify(body),
  ]);
  expect(await finishRecording(recording)).toMatchObject({
    logged: [{ body, reply: chunk }],
    warnings: [expect.stringContaining("leaves calls in OpenAI's chat shape as they are")],
  });
  expect(readFileSync(recording.out, "utf8")).not.toContain("c4nary");
});

test.each([
  ["too large", (model) => ({ body: JSON.stringify({ messages: ["x".repeat(2e6)], model }) }), "larger than"],
  ["not JSON", (model) => ({ body: JSON.stringify(toChatBody(model)).slice(0, -1) }), "not JSON"],
  ["in an unknown encoding", () => ({ body: "?", headers: { "content-encoding": "lz4" } }), "could not be decompressed"],
])("a body that is %s leaves a gap only for Claude, and an upload stays silent", async (kind, toInit, warning) => {
  const models = [MODEL, MODEL, "gpt-5", "none"];
  const replies = models.map((model) => JSON.stringify(kind === "in an unknown encoding" ? { model } : {}));
  const gateway = await startUpstream((_, response) => response.end(replies.shift()));
  const recording = await recordingOf(gateway.url, [], { PREFIXSCOPE_MAX_RECORD_MB: "1" });
  for (const model of models.slice(0, 3)) await (await post(`${recording.url}/v1/chat/completions`, {}, toInit(model))).text();
  await (await post(`${recording.url}/v1/files`, {}, { ...toInit(MODEL), body: "x".repeat(2e6) })).text();
  expect(await finishRecording(recording)).toMatchObject({
    logged: [],
    gaps: 2,
    warnings: [expect.stringContaining(warning)],
    others: 1,
  });
  expect(recording.printed.stdout).toContain("Logged 0 calls to Claude, and could not log 2 calls.");
});

test("an alias at a gateway's own path is logged, and its call that shows no sign of Claude leaves a gap", async () => {
  const replies = [toCompletion("smart", THINKING), toCompletion("smart")];
  const recording = await recordingOf((await startUpstream((_, response) => response.end(JSON.stringify(replies.shift())))).url);
  for (const _ of [1, 2]) await (await post(`${recording.url}/ask`, { ...toChatBody("smart"), reasoning_effort: "low" })).text();
  expect(await finishRecording(recording)).toMatchObject({ logged: [{}], gaps: 1, others: 0 });
});

test("a batch's results and Bedrock's text completions are each said once to be missing", async () => {
  const recording = await recordingOf((await startUpstream((_, response) => response.end("{}"))).url);
  for (const _ of [1, 2]) {
    await (await fetch(`${recording.url}/v1/messages/batches/batch_1/results`)).text();
    await (await post(`${recording.url}/model/anthropic.claude-v2/invoke`, { prompt: "Hi." })).text();
  }
  const warnings = ["results of a Message Batch", "legacy completions"].map((words) => expect.stringContaining(words));
  expect(await finishRecording(recording)).toMatchObject({ gaps: 2, warnings });
});

function toClientFrame(message: object) {
  const payload = Buffer.from(JSON.stringify(message));
  const mask = [1, 2, 3, 4];
  const length = payload.length < 126 ? [0x80 | payload.length] : [0xfe, payload.length >> 8, payload.length & 0xff];
  return Buffer.from([0x81, ...length, ...mask, ...payload.map((byte, at) => byte ^ mask[at % 4])]);
}

test("a WebSocket is passed on, and leaves a gap only if it names Claude", async () => {
  const echo = createServer().on("upgrade", ({ url }, socket) => {
    socket.on("error", () => {});
    if (url === "/closed") socket.end("HTTP/1.1 401 No\r\ncontent-length: 3\r\n\r\nNo.");
    else
      socket.write("HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n", () =>
        socket.pipe(socket),
      );
  });
  await once(echo.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void echo.close());
  const recording = await recordingOf(`http://127.0.0.1:${echo.address().port}`);
  const open = (path: string) =>
    request(recording.url + path, { headers: { connection: "upgrade", upgrade: "websocket" } }).end();

  for (const [path, model] of [
    ["/v1/responses", MODEL],
    ["/v1/responses", "gpt-5"],
    [`/v1/realtime?model=${MODEL}`, null],
    ["/events", MODEL],
  ]) {
    const [, socket] = await once(open(path), "upgrade");
    const frames = Buffer.concat([toClientFrame({ type: "hello" }), toClientFrame({ input: "x".repeat(300), model })]);
    socket.on("error", () => {});
    for (const piece of [frames.subarray(0, 1), frames.subarray(1, -9), frames.subarray(-9)]) {
      socket.write(piece);
      expect((await once(socket, "data"))[0]).toEqual(piece);
    }
  }
  const [refusal] = await once(open("/closed"), "response");
  expect([refusal.statusCode, await text(refusal)]).toEqual([401, "No."]);
  expect(await finishRecording(recording)).toMatchObject({
    gaps: 2,
    warnings: [expect.stringContaining("WebSocket")],
    others: 1,
  });
});

test("a command's OPENAI_BASE_URL keeps its gateway and key, even with an offer of HTTP/2, and the run ends with its counts", async () => {
  const claude = await startUpstream();
  const gateway = await startUpstream((_, response, body) =>
    response.end(JSON.stringify(toCompletion(JSON.parse(String(body)).model))),
  );
  const toCurl = (model: string) =>
    `curl -sS --http2 -o /dev/null -H 'authorization: Bearer own' -d '${JSON.stringify(toChatBody(model))}' $OPENAI_BASE_URL/chat/completions`;
  const env = { ANTHROPIC_BASE_URL: claude.url, OPENAI_BASE_URL: `${gateway.url}/v1` };
  const { stderr, path } = await runRecord(["--", "sh", "-c", `${toCurl(MODEL)}; ${toCurl("gpt-5")}`], env);
  expect(gateway.received).toMatchObject(
    Array(2).fill({ url: "/v1/chat/completions", headers: { authorization: "Bearer own" } }),
  );
  expect(claude.received).toEqual([]);
  expect(stderr).toContain("Logged 1 call to Claude. Passed on 1 call to other vendors");
  expect(JSON.parse(readFileSync(path("prefixscope-log.jsonl"), "utf8")).request.body).toEqual(toChatBody(MODEL));
});
