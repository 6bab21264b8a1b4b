import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { GrowingFile } from "@/lib/import/growing-file";
import { writeLogLines } from "@/lib/import/write-log";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { assistantMessagesOf, chatRecordsOf, readAsChat, readRecords, repliesOf } from "@/test/support/chat-records";
import { Agent, bound, changeDate, text } from "@/test/support/conversation";
import { SECRET } from "@/test/support/formats";
import { APPENDS, play, steps } from "@/test/support/random-agent";
import { jsonLines, read } from "@/test/support/read";
import { callsOf } from "@/test/support/traces";
import {
  type Gateway,
  toChatChunks,
  toChatError,
  toChatRequest,
  toChatSse,
  toLiteLlmRow,
} from "@/test/support/writers/chat-shape";

const GATEWAYS: Gateway[] = ["litellm", "openrouter"];
const calm = () => new Agent().turns(3);
const edited = () => new Agent().turns(2).edit(changeDate).turn();
const allCauses = (log) => log.report.findings.map(({ cause }) => cause);
const storedReply = (log, index = 0) => JSON.parse(log.content.text(log.requests[index].response.body));
const GOOD = String(new Agent({ system: "Another agent.", messages: [{ role: "user", content: "Hello." }] }).turns(3).log)
  .replaceAll("c2lnbmF0dXJl", "b3RoZXJzaWdu")
  .replaceAll("toolu_", "toolu_9");

describe.each(GATEWAYS)("a client of %s", (gateway) => {
  test("that only appends has no finding, and is not healthy", () =>
    fc.assert(
      fc.asyncProperty(steps(APPENDS), async (script) => {
        const records = chatRecordsOf(play(script).turns(2), gateway).filter(({ response }) => response.status === 200);
        const log = await readRecords(records);
        expect([log.report.status, allCauses(log)]).toEqual(["unknown", []]);
        expect(log.report.doubts.map(({ message }) => message).join()).toContain("upstream side");
      }),
      { seed: 7, numRuns: 15 },
    ));

  test("that leaves thinking out has lost it, even if it sends the text", async () => {
    const records = chatRecordsOf(calm(), gateway);
    for (const message of assistantMessagesOf(records))
      Object.assign(message, { thinking_blocks: undefined, reasoning_details: undefined, reasoning_content: "Hm." });
    const log = await readRecords(records);
    expect([log.report.status, log.causes]).toEqual(["reasoning_lost", ["thinking_stripped"]]);
  });

  test.each([
    ["cut", (signature: string) => signature.slice(0, 9)],
    ["emptied", () => ""],
  ])("whose signature is %s is told so", async (_, damage) => {
    const agent = new Agent().turns(2);
    agent.messages[3].content[0].signature = damage(agent.messages[3].content[0].signature);
    const log = await readAsChat(agent.fail("messages.3.content.0: Invalid `signature` in `thinking` block"), gateway);
    expect(log.report.findings).toMatchObject([{ cause: "signature_damaged", stuck: true }]);
  });

  test("gets the API's 400 out of the gateway's wrapping, also under the status 200 or in a stream", async () => {
    const records = chatRecordsOf(new Agent().turns(2).edit(changeDate).fail(bound("messages.1.content.0")), gateway);
    const error = { ...toChatError(bound("messages.1.content.0"), gateway), user_id: SECRET };
    for (const response of [
      { status: 400, body: error },
      { status: 200, body: error },
      { status: 200, body: toChatSse([error]) },
    ]) {
      const log = await readRecords(records.with(2, { ...records[2], response }));
      expect(log.report.findings).toMatchObject([{ cause: "system_changed", stuck: true }]);
      expect(log.requests[2].response.status).toBe(400);
      expect(log.exported).not.toContain(SECRET);
    }
  });

  test("has the same reply whole, as events, as a list of chunks and as a line for each chunk", async () => {
    const agent = new Agent();
    const thought = (thinking: string) => ({ ...agent.thinking(), thinking });
    const redacted = { type: "redacted_thinking", data: "cmVkYWN0ZWQgZGF0YQ" };
    const content = [thought("First 🙂 thought."), thought(""), redacted, text("Both."), agent.call(), agent.call()];
    const [record] = chatRecordsOf(agent.turn({ content }), gateway);
    const chunks = toChatChunks(record.response.body);
    const withBody = (body) => jsonLines([{ ...record, response: { status: 200, body } }]);
    const logs = [record.response.body, toChatSse(chunks), chunks].map(withBody);
    for (const log of [
      ...logs,
      jsonLines([record.request.body, ...chunks]),
      `${JSON.stringify(record.request.body)}\n${toChatSse(chunks)}`,
    ]) {
      const imported = await read(log);
      expect(storedReply(imported)).toMatchObject({ content, stop_reason: "tool_use", usage: { output_tokens: 1000 } });
      expect([imported.problems, imported.requests[0].response.partial]).toEqual([[], false]);
    }
  });

  test("whose stream is cut anywhere has a partial reply, and no finding", async () => {
    const agent = new Agent();
    const records = chatRecordsOf(
      agent.turn({ content: [agent.thinking(), text("Let me look."), agent.call()] }).turn(),
      gateway,
    );
    const chunks = toChatChunks(records[0].response.body);
    const overloaded = { error: { code: 529, message: "Overloaded" }, choices: [{ delta: {}, finish_reason: "error" }] };
    for (let kept = 4; kept < chunks.length - 1; kept++)
      for (const body of [toChatSse(chunks.slice(0, kept), 'data: {"id'), toChatSse([...chunks.slice(0, kept), overloaded])]) {
        const log = await readRecords(records.with(0, { ...records[0], response: { status: 200, body } }));
        expect([kept, log.requests[0].response.partial, log.causes]).toEqual([kept, true, []]);
      }
  });

  test("has its cached tokens counted apart", async () => {
    const usage = { input_tokens: 7, cache_read_input_tokens: 500, cache_creation_input_tokens: 40, output_tokens: 9 };
    expect(storedReply(await readAsChat(new Agent().turn({ usage }), gateway)).usage).toEqual(usage);
  });
});

test("a followed file gives the requests that an import of it gives", async () => {
  const bare = chatRecordsOf(edited()).flatMap(({ request, response }) => [request.body, ...toChatChunks(response.body)]);
  const file = new GrowingFile("log", readLimitsFromEnv());
  for (const record of bare) file.write(Buffer.from(jsonLines([record])));
  const pieces = file.end().takePieces();
  const followed = await read(pieces.flatMap((piece) => [...writeLogLines(piece.seal())]).join(""));
  expect([followed.keys, followed.causes]).toEqual([(await readRecords(bare)).keys, ["system_changed"]]);
});

test("a first question with no system prompt or tools is in the chat shape by its reply", async () => {
  const records = chatRecordsOf(new Agent({ system: undefined, tools: undefined }).turns(2));
  const bare = jsonLines(records.flatMap(({ request, response }) => [request.body, response.body]));
  const file = new GrowingFile("log", readLimitsFromEnv());
  file.write(Buffer.from(bare));
  const followed = file
    .end()
    .takePieces()
    .flatMap((piece) => piece.seal().requests);
  expect([...(await read(bare)).requests, ...followed].map(({ format }) => format)).toEqual(Array(4).fill("chat-shape"));
});

test("a cassette is read", async () => {
  const interactions = chatRecordsOf(edited(), "openrouter").map(({ request, response }) => ({
    request: { method: "POST", uri: request.url, body: JSON.stringify(request.body) },
    response: { status: { code: 200 }, body: { string: toChatSse(toChatChunks(response.body)) } },
  }));
  expect((await read(stringify({ interactions }))).causes).toEqual(["system_changed"]);
});

test.each([
  ["empty content for null", (message) => (message.content = "")],
  ["no content for null", (message) => (message.content = undefined)],
  ["fields that no gateway sends on", (message) => Object.assign(message, { name: "a", refusal: null, annotations: [] })],
  ["a cache marker", (message) => (message.tool_calls[0].cache_control = { type: "ephemeral" })],
  ["thinking among the parts", (message) => Object.assign(message, { content: message.thinking_blocks, thinking_blocks: null })],
  [
    "arguments with other spacing and escapes",
    ({ tool_calls: [call] }) => (call.function.arguments = ` ${call.function.arguments.replace("/", "\\/")}`),
  ],
])("%s is no edit", async (_, respell) => {
  const records = chatRecordsOf(calm());
  for (const message of assistantMessagesOf(records.slice(2))) respell(message);
  const log = await readRecords(records);
  expect([log.causes, log.verdicts[2]]).toEqual([[], "unknown unknown"]);
});

test("a developer message is the system prompt", async () => {
  const records = chatRecordsOf(edited());
  for (const { request } of records) request.body.messages[0].role = "developer";
  expect((await readRecords(records)).causes).toEqual(["system_changed"]);
});

test("LiteLLM's copy in provider_specific_fields counts in a reply, and not in a request, where LiteLLM ignores it", async () => {
  const records = chatRecordsOf(calm());
  for (const message of [...repliesOf(records), ...assistantMessagesOf(records)])
    Object.assign(message, {
      provider_specific_fields: { thinking_blocks: message.thinking_blocks },
      thinking_blocks: undefined,
    });
  expect((await readRecords(records)).causes).toEqual(["thinking_stripped"]);
});

test("a stream's pieces that are sent back one by one are one block for OpenRouter", async () => {
  const agent = new Agent();
  const records = chatRecordsOf(
    agent.turn({ content: [{ ...agent.thinking(), thinking: "A thought." }, agent.call()] }).turn(),
    "openrouter",
  );
  const pieces = toChatChunks(records[0].response.body).flatMap(({ choices }) => choices[0]?.delta.reasoning_details ?? []);
  assistantMessagesOf(records)[0].reasoning_details = pieces;
  const log = await readRecords(records);
  expect([pieces.length, allCauses(log), log.verdicts[1]]).toEqual([3, [], "unknown"]);
});

test("a summary that the API wrote replaces the history without an edit", async () => {
  const agent = new Agent().turns(2);
  agent.turn({ content: [{ type: "compaction", content: "The bug is in refund.ts." }, agent.thinking(), agent.call()] });
  agent.messages.splice(0, 5);
  expect((await readAsChat(agent.turns(2))).causes).toEqual([]);
});

test("settings that the gateway may translate or drop raise nothing until the API refuses them", async () => {
  const settings = { temperature: 0.2, tool_choice: "required", thinking: { type: "enabled", budget_tokens: 2000 } };
  const records = chatRecordsOf(calm());
  for (const { request } of records)
    Object.assign(request.body, settings).messages.splice(2, 0, { role: "system", content: "Hi" });
  expect(allCauses(await readRecords(records))).toEqual([]);
  records[2].response = { status: 400, body: toChatError("temperature: not supported for this model", "litellm") };
  expect(allCauses(await readRecords(records))).toEqual(["sampling_parameters"]);
});

test("the effort is read from either gateway's setting", async () => {
  const records = chatRecordsOf(calm());
  Object.assign(records[0].request.body, { reasoning: { effort: "low" } });
  for (const { request } of records.slice(1)) request.body.reasoning_effort = "medium";
  const { report } = await readRecords(records);
  expect(report.requests.map(({ effort }) => effort)).toEqual(["low", "medium", "medium"]);
  expect(report.findings).toMatchObject([{ cause: "effort_changed", path: "reasoning_effort" }]);
});

describe("a gateway that passes on no signatures", () => {
  const withoutSignatures = (change: (message) => unknown, url?: string) => {
    const records = chatRecordsOf(calm());
    for (const message of [...repliesOf(records), ...assistantMessagesOf(records)]) {
      message.thinking_blocks = undefined;
      change(message);
    }
    return records.map((record) => ({ ...record, request: { ...record.request, ...(url && { url }) } }));
  };
  const unsigned = [{ type: "reasoning.text", text: "Hm.", format: "anthropic-claude-v1" }];

  test.each([
    ["reasoning text alone", withoutSignatures((message) => (message.reasoning_content = "Hm."))],
    ["unsigned details", withoutSignatures((message) => (message.reasoning_details = unsigned))],
    ["Anthropic's own endpoint", withoutSignatures(() => {}, "https://api.anthropic.com/v1/chat/completions")],
  ])("is named, and clears no log: %s", async (_, records) => {
    const log = await read({ chat: jsonLines(records), good: GOOD });
    expect([log.report.status, allCauses(log)]).toEqual(["unknown", []]);
    expect(log.report.doubts[0].message).toContain("no signed thinking");
  });
});

describe("which calls are Claude's", () => {
  const named = (records, requested: string, replied = requested) =>
    records.map((record) => {
      record.request.body.model = requested;
      if (record.response.status === 200) record.response.body.model = replied;
      return record;
    });

  test("an alias gets the model that the reply names", async () => {
    const log = await readRecords(named(chatRecordsOf(edited()), "smart", "anthropic/claude-fable-5.1"));
    expect([log.report.requests[0].model, allCauses(log)]).toEqual(["claude-fable-5-1", ["system_changed"]]);
  });

  test("an alias that has shown Claude's thinking stays Claude's, also for a call that shows nothing", async () => {
    const agent = new Agent();
    agent
      .turn({ content: [agent.thinking(), text("Done.")] })
      .strip(1)
      .turn({ content: [text("Again.")] });
    expect((await readRecords(named(chatRecordsOf(agent), "smart"))).causes).toEqual(["thinking_stripped"]);
  });

  test("a router's name is Claude's only for the calls that Claude served", async () => {
    const question = { request: { url: "/v1/chat/completions", body: { messages: [{ role: "user", content: "Hi" }] } } };
    const other = { ...question, response: { status: 200, body: { choices: [{ message: { content: "Hello." } }] } } };
    const records = [...named(chatRecordsOf(calm()), "auto", "claude-fable-5-1"), ...named([other], "auto", "acme/small")];
    expect((await readRecords(records)).sources).toMatchObject([{ requests: 3, passedOver: 1 }]);
  });

  test.each(["gpt-5", "google/gemini-3-pro"])("calls to %s are counted and not kept, whatever they replay", async (model) => {
    const others = named(chatRecordsOf(edited()), model);
    const bare = others.flatMap(({ request, response }) => [request.body, response.body]);
    const rows = callsOf(edited()).map((call) => ({ ...toLiteLlmRow(call), model, response: {} }));
    const log = await read({ log: GOOD + jsonLines([...others, ...bare, ...rows]), more: jsonLines(others) });
    expect([log.report.status, log.requests.length, log.problems]).toEqual(["healthy", 3, []]);
    expect(log.sources.map(({ passedOver }) => passedOver)).toEqual([12, 3]);
    expect(log.exported).not.toContain("refund bug");
  });

  test("a call to Claude through the Responses API is a gap, explained once, and another vendor's is none", async () => {
    const call = (model: string) => ({ request: { url: "https://gateway.example/v1/responses", body: { model, input: "Hi" } } });
    const row = { call_type: "aresponses", startTime: 1, model: "claude-opus-5-5" };
    const log = await read(GOOD + jsonLines([call("anthropic/claude-opus-5.5"), row]));
    expect([log.report.status, log.gaps.length]).toEqual(["unknown", 2]);
    expect(log.problems).toMatchObject([{ line: 4, message: expect.stringContaining("Responses API") }]);
    expect((await read(GOOD + jsonLines([call("claude-opus-5-5").request.body]))).messages).toContain("Responses API");
    expect((await read(GOOD + jsonLines([call("gpt-5")]))).report.status).toBe("healthy");
  });

  test("a call to Claude whose body is cut off is a gap", async () => {
    const request = { url: "/v1/chat/completions", body: '{"model":"claude-opus-5-5","messages":[{"ro' };
    expect((await read(GOOD + jsonLines([{ request }]))).report.doubts).toMatchObject([{ reason: "record_skipped" }]);
  });
});

test.each([
  ["a header", (request) => (request.headers = { "x-litellm-session-id": "run-7" })],
  ["OpenRouter's setting", (request) => (request.body.session_id = "run-7")],
  ["LiteLLM's metadata", (request) => (request.body.metadata = { session_id: "run-7" })],
])("the session comes from %s", async (_, addSession) => {
  const [record] = chatRecordsOf(calm());
  addSession(record.request);
  expect((await readRecords([record])).requests[0].sessionHint).toBe("run-7");
});

test("no key of a gateway, a provider or an MCP server is kept", async () => {
  const [record] = chatRecordsOf(calm());
  const { request } = record;
  request.headers = { authorization: `Bearer ${SECRET}`, "x-litellm-api-key": SECRET };
  Object.assign(request.body, { user: SECRET, user_config: { model_list: [{ litellm_params: { api_key: SECRET } }] } });
  request.body.tools.push({ type: "mcp", server_url: `https://mcp.example/?key=${SECRET}`, headers: { "x-key": SECRET } });
  request.body.messages[1].content = [{ type: "image_url", image_url: { url: `https://files.example/a.png?sig=${SECRET}` } }];
  const refused = { request, response: { status: 401, body: { error: { message: `Received API Key = ${SECRET}` } } } };
  const row = { ...toLiteLlmRow(callsOf(calm())[1]), proxy_server_request: request, metadata: { user_api_key: SECRET } };
  const log = await readRecords([record, refused, row]);
  expect(log.requests).toHaveLength(3);
  expect(log.exported).not.toContain(SECRET);
});

describe("LiteLLM's own log", () => {
  const rowsOf = (agent: Agent) => structuredClone(callsOf(agent).map(toLiteLlmRow));

  test("with cut arguments shows no edit", async () => {
    const rows = rowsOf(calm());
    rows[2].messages[2].tool_calls[0].function.arguments = '{"path":"sr... (litellm_truncated skipped 900 chars) ...0}';
    expect((await readRecords(rows)).causes).toEqual([]);
  });

  test("of spend, where a failed call has no call type, keeps that call in either shape", async () => {
    const calls = callsOf(new Agent().turns(2).edit(changeDate).fail(bound("messages.1.content.0")));
    const failed = { call_type: "", startTime: calls[2].time, status: "failure", model: "claude-fable-5-1" };
    const metadata = { error_information: { error_code: "400", error_message: calls[2].error } };
    const chat = [
      ...calls.slice(0, 2).map(toLiteLlmRow),
      { ...failed, metadata, proxy_server_request: toChatRequest(calls[2].body, "litellm") },
    ];
    const messages = [...calm().log.records.slice(0, 2), { ...failed, metadata, proxy_server_request: calls[2].body }];
    for (const [records, format] of [
      [chat, "chat-shape"],
      [messages, "litellm"],
    ] as const) {
      const log = await readRecords([...records]);
      expect([log.requests[2].format, log.causes]).toEqual([format, ["system_changed"]]);
    }
  });

  test("without messages is a gap for Claude alone", async () => {
    const [row] = rowsOf(calm());
    const statusWith = async (model: string) => (await read(GOOD + jsonLines([{ ...row, model, messages: {} }]))).report.status;
    expect([await statusWith("claude-opus-5-5"), await statusWith("gpt-5")]).toEqual(["unknown", "healthy"]);
  });

  test("of a stream, whose reply lacks the thinking that has no text, shows no edit", async () => {
    const rows = rowsOf(calm()).map((row) => ({ ...row, stream: true }));
    for (const message of repliesOf(rows.map(({ response }) => ({ response: { body: response } }))))
      message.thinking_blocks = null;
    expect(allCauses(await readRecords(rows))).toEqual([]);
  });
});
