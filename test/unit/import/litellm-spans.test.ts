import { expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, tool } from "@/test/support/conversation";
import { read } from "@/test/support/read";
import { callsOf, pythonOtlpLines, type TestSpan } from "@/test/support/traces";
import { litellmSpan } from "@/test/support/writers/litellm-spans";

const agent = () => new Agent({ thinking: ADAPTIVE }).turns(3);
const clearResult = (body) => (body.messages[2].content[0].content = "[cleared]");

function readSpans(run: Agent, callType: string, change: (attributes: TestSpan["attributes"]) => object = () => ({})) {
  const spans = callsOf(run).map((call) => litellmSpan(call, callType));
  return read(
    pythonOtlpLines(spans.map((span) => ({ ...span, attributes: { ...span.attributes, ...change(span.attributes) } }))),
  );
}

test.each(["acompletion", "completion", "anthropic_messages"])("an append-only run of %s is unknown", async (callType) => {
  const { report, problems } = await readSpans(agent().turns(2), callType);
  expect([report.status, report.findings, report.conversations.length, problems]).toEqual(["unknown", [], 1, []]);
  expect(report.doubts).toMatchObject([{ message: expect.stringMatching(/LiteLLM's spans.*`api_base`/) }]);
});

test.each([
  ["system_changed", changeDate],
  ["tools_changed", (body) => body.tools.push(tool("deploy"))],
  ["tool_result_changed", clearResult],
])("a chat completion's 400 is blamed on its visible edit, %s", async (cause, edit) => {
  const { report, causes } = await readSpans(agent().edit(edit).fail(bound("messages.3.content.0")), "acompletion");
  expect([report.status, causes]).toEqual(["broken", [cause]]);
});

test("a chat completion's path and fix are in the chat shape, as LiteLLM moves a later system message", async () => {
  const { report } = await readSpans(agent().edit(changeDate).fail(bound("messages.1.content.0")), "acompletion");
  expect(report.findings).toMatchObject([{ shape: "chat", path: "messages.0.content" }]);
  expect(JSON.stringify(report.findings[0].fix)).toContain("newest user message");
  expect(JSON.stringify(report)).toMatch(/remove `thinking_blocks`.* from messages\.1 and every later/);
});

test("a chat completion's 400 without a visible edit is unexplained, and has no path in the client's body", async () => {
  const { report } = await readSpans(agent().fail(bound("messages.3.content.0")), "acompletion");
  expect(report.findings).toMatchObject([{ cause: "unexplained", path: null }]);
});

test("an accepted edit of a chat completion is listed, and is not called harmless", async () => {
  const { report } = await readSpans(agent().edit(changeDate).turns(2), "acompletion");
  expect(report.status).toBe("unknown");
  expect(report.findings).toMatchObject([{ cause: "system_changed", message: expect.stringContaining("cannot show whether") }]);
});

test("on /v1/messages, signatures show which thinking an edit broke", async () => {
  const run = agent().edit(clearResult).turns(2);
  const [wire, trace] = [await read(String(run.log)), await readSpans(run, "anthropic_messages")];
  expect([trace.causes, trace.verdicts]).toEqual([wire.causes, wire.verdicts.map((own) => own.replaceAll("valid", "unknown"))]);
});

test("what a limit on length cuts is no edit", async () => {
  const { report } = await readSpans(agent().turns(2), "acompletion", (attributes) => ({
    "gen_ai.input.messages": String(attributes["gen_ai.input.messages"]).slice(0, 900),
  }));
  expect([report.status, report.findings]).toEqual(["unknown", []]);
});

test.each([
  ["no messages", undefined],
  ["redacted messages", JSON.stringify([{ role: "user", parts: [{ type: "text", content: "redacted-by-litellm" }] }])],
])("a span with %s is refused by the name of LiteLLM's setting", async (_, messages) => {
  const log = await readSpans(agent(), "acompletion", () => ({ "gen_ai.input.messages": messages }));
  expect([log.requests, log.messages]).toEqual([[], expect.stringContaining("turn_off_message_logging")]);
});

test("a call to Claude on another route is said, and a call to another vendor is not", async () => {
  expect((await readSpans(agent(), "aresponses")).messages).toMatch(/3 calls to Claude could not be read.*other routes/);
  const other = await readSpans(agent(), "acompletion", () => ({ "gen_ai.request.model": "gpt-5" }));
  expect([other.requests, other.gaps]).toEqual([[], []]);
});

test("cached tokens come from LiteLLM's own usage, and the user agent is the proxy's client's", async () => {
  const usage = "{'prompt_tokens': 100, 'cache_creation_input_tokens': 30, 'cache_read_input_tokens': 60}";
  const { exported } = await readSpans(new Agent().turn(), "acompletion", () => ({ "metadata.usage_object": usage }));
  expect(JSON.parse(exported)).toMatchObject({
    request: { headers: { "user-agent": "OpenAI/JS 6.9.0" } },
    response: { body: { usage: { input_tokens: 10, cache_creation_input_tokens: 30, cache_read_input_tokens: 60 } } },
  });
});

test("the raw request's span is no lost call, even in a batch without its parent", async () => {
  const attributes = { "llm.anthropic.model": "claude-fable-5-1", "llm.anthropic.usage": "{'output_tokens': 566}" };
  const log = await read(pythonOtlpLines([{ scope: "litellm", name: "raw_gen_ai_request", attributes }]));
  expect([log.requests, log.gaps]).toEqual([[], []]);
});
