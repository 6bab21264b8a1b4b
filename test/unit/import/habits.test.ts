import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { Agent } from "@/test/support/conversation";
import { CALLS, FORMAT_FILES, PLAIN_LOG, SECRET, VERDICTS } from "@/test/support/formats";
import { jsonLines, read } from "@/test/support/read";
import { eventsOf, formatSseEvent } from "@/test/support/wire";

const [first, second, third] = PLAIN_LOG.trimEnd().split("\n");

describe("files as people save them", () => {
  test("a title, log lines and a logger's prefix change nothing", async () => {
    const log = await read(`Agent run\n\n${first}\nINFO retrying {soon}\n2026-10-05 DEBUG ${second}\n[warn] slow\n${third}`);
    expect(log.problems).toEqual([]);
    expect(log.keys).toEqual((await read(PLAIN_LOG)).keys);
  });

  test("a bad line is reported by its number, and the rest imports", async () => {
    const log = await read(`${first}\n${second.slice(0, 200)}\n${second}\n${third}\n`);
    expect(log.problems).toMatchObject([{ file: "log", line: 2 }]);
    expect(log.verdicts).toEqual(VERDICTS);
  });

  test("token counts as text, and a cassette in a code fence with old line ends, change nothing", async () => {
    const counted = await read(PLAIN_LOG.replaceAll('"output_tokens":1000', '"output_tokens":"1000"'));
    expect(counted.report.cost).toEqual((await read(PLAIN_LOG)).report.cost);
    const cassette = String(FORMAT_FILES.cassette.httpmock.log);
    expect((await read(`\`\`\`yaml\n${cassette}\`\`\`\n`.replaceAll("\n", "\r"))).keys).toEqual((await read(cassette)).keys);
  });

  test("other traffic is counted and passed over", async () => {
    const other = jsonLines([{ request: { url: "https://example.com/health", method: "GET" } }, { level: "info" }]);
    const log = await read(other + PLAIN_LOG);
    expect(log.problems).toEqual([]);
    expect(log.sources).toMatchObject([{ requests: 3, passedOver: 2 }]);
  });

  test("a gzip file that is cut off gives what it holds", async () => {
    const log = await read(gzipSync(PLAIN_LOG).subarray(0, -30));
    expect(log.verdicts).toEqual(VERDICTS.slice(0, 2));
    expect(log.problems).toMatchObject([{ line: 3 }, { line: null, message: expect.stringContaining("gzip data is cut off") }]);
  });

  test("a stream that ends early is a partial reply, and no false alarm", async () => {
    const records = CALLS.slice(0, 2).map(({ body, reply }) => ({
      request: { body },
      response: { status: 200, body: eventsOf(reply).slice(0, 7).map(formatSseEvent).join("") },
    }));
    const log = await read(jsonLines(records));
    expect(log.requests.map(({ response }) => response?.partial)).toEqual([true, true]);
    expect(log.causes).toEqual([]);
    expect(log.sources[0].cannotProve.join()).toContain("Only part of the reply");
  });

  test("overlapping requests with bare responses are not paired by guess", async () => {
    const log = await read(jsonLines([CALLS[0].body, CALLS[1].body, CALLS[0].reply, CALLS[1].reply]));
    expect(log.requests.map(({ response }) => response)).toEqual([null, null]);
    expect(log.messages).toContain("in progress at once");
  });

  test("a file that claude-trace's own interceptor wrote", async () => {
    const log = await read(readFileSync(resolvePackageFile("test/fixtures/synthetic-claude-trace.jsonl")));
    expect(log.sources).toMatchObject([{ format: "claude-trace", requests: 3 }]);
    expect(log.verdicts).toEqual(VERDICTS);
    expect(log.report.requests[2].blocks?.map(({ reported }) => reported)).toEqual(["dropped", "dropped"]);
  });

  test.each(["standard", "spend"])("%s rows that LiteLLM's own proxy wrote, for a model behind an alias", async (kind) => {
    const log = await read(readFileSync(resolvePackageFile(`test/fixtures/synthetic-litellm-${kind}.jsonl`)));
    expect(log.verdicts).toEqual(VERDICTS);
    expect(log.report.requests.map(({ model }) => model)).toEqual(Array(3).fill("claude-fable-5-1"));
    // 30 tokens of input, 9,000 read, 1,500 written and 600 of output.
    expect(log.report.cost.billedUsd).toBeCloseTo(0.0513, 8);
    expect(log.exported).not.toContain("synthetic-client-key");
    expect((await read(log.exported)).report.cost).toEqual(log.report.cost);
  });
});

describe("identity", () => {
  test("two real retries stay two, and a second copy of the file adds none", async () => {
    const retries = jsonLines([{ request: { body: CALLS[0].body } }, { request: { body: CALLS[0].body } }]);
    expect((await read({ a: retries, b: retries })).keys).toHaveLength(2);
  });

  test("a reply that arrives later completes its request", async () => {
    const { response, ...open } = JSON.parse(first);
    const log = await read({ early: jsonLines([open]), late: first });
    expect(log.requests).toMatchObject([{ response: { status: 200 } }]);
  });

  test("keys are those of earlier releases, on which stored data depends", async () => {
    const body = '{"model":"claude-opus-5-5","messages":[{"role":"user","content":"Hi"}]}';
    const log = await read(`{"request":{"body":${body}},"response":{"body":{"type":"message","id":"msg_1","content":[]}}}`);
    expect(log.requests.map(({ key, openKey }) => [key, openKey])).toEqual([
      ["zljLL497sE3fVy_pSQEfYq", "46q9t4fI9nJi1FslV1DUOv"],
    ]);
  });
});

describe("content", () => {
  test("key order, NUL, lone surrogates, long numbers and unknown fields survive", async () => {
    const message = '{"role":"user","content":[{"type":"new","9":1,"1":12345678901234567890123,"text":"a\\u0000b\\ud800"}]}';
    expect((await read(`{"request":{"body":{"max_tokens":1,"messages":[${message}]}}}`)).exported).toContain(message);
  });

  test("a secret in an error or a media URL is not kept", async () => {
    const agent = new Agent();
    agent.messages[0].content.push({ type: "image", source: { type: "url", url: `https://example.com/a.png?sig=${SECRET}` } });
    agent.fail(`Bad key sk-ant-${SECRET} at https://gateway.example.com/v1?token=${SECRET}`, 401);
    const { exported } = await read(String(agent.log));
    expect(exported).toContain("https://example.com/a.png");
    expect(exported).not.toContain(SECRET);
  });

  test("text that LiteLLM cut gives unknown, not an edit", async () => {
    const rows = String(FORMAT_FILES.litellm["spend logs"].log).split("\n");
    const cut = rows[1].replace("coding agent.", "co... (litellm_truncated skipped 900 chars) ...");
    const log = await read(`${rows[0]}\n${cut}`);
    expect(log.verdicts).toEqual(["", "unknown"]);
    expect(log.causes).toEqual([]);
    expect(log.report.status).toBe("unknown");
  });

  test("an export from a newer version is refused by name", async () => {
    const { exported } = await read(first);
    expect((await read(exported.replace('"version":1', '"version":99'))).messages).toContain("A newer Prefixscope");
  });
});

const toPair = (key: string, stringValue: string) => ({ key, value: { stringValue } });
const toLogRecord = (record: object) => JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] });

test.each([
  ["UTF-16", Buffer.from(`\ufeff${PLAIN_LOG}`, "utf16le")],
  [
    "other vendors",
    jsonLines([{ request: { model: "gpt-5", messages: [{ role: "user", content: "Hi" }] }, response: { choices: [] } }]),
  ],
  ["OTEL_LOG_RAW_API_BODIES=file:DIR", jsonLines([{ type: "assistant", sessionId: "s", message: CALLS[0].reply }])],
  ["not in OTLP's form", JSON.stringify({ spanId: "s", attributes: { "gen_ai.operation.name": "chat" } })],
  ["cut at 60 KB", toLogRecord({ eventName: "claude_code.api_request_body" })],
  [
    "came as OpenTelemetry log records",
    toLogRecord({ eventName: "gen_ai.choice", attributes: [toPair("gen_ai.system", "anthropic")] }),
  ],
  ["logs or metrics, and no spans", toLogRecord({ body: { stringValue: "Started." } })],
  ["Langfuse", JSON.stringify({ observations: [{ traceId: "t", input: [] }] })],
  ["LangSmith", JSON.stringify({ run_type: "llm", inputs: { messages: [] } })],
  ["TypeScript SDK's debug output", "[log_1a2b] sending request {\n  body: {\n    messages: [Array]\n  }\n}\n"],
  ["Python dict", "{'model': 'claude-opus-5-5', 'messages': []}\n"],
  ["NaN or Infinity", '{"cost": NaN, "messages": []}\n'],
  ["binary file", Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 1])],
  ["mitmproxy flow file", "3288:9:websocket;0:~8:response;852:6:reason;2:OK,"],
  ["No records were found", ""],
])("a file that cannot answer the question is explained: %s", async (words, file) => {
  const log = await read(file);
  expect(log.requests).toEqual([]);
  expect(log.messages).toContain(words);
});
