import { expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate } from "@/test/support/conversation";
import { OWN_CALL, ownSpan, type PlacedSpan, placedOtlp } from "@/test/support/placed-spans";
import { toProtobuf } from "@/test/support/protobuf-spans";
import { jsonLines, read } from "@/test/support/read";
import { callsOf, genAi, openinference, withAttribute } from "@/test/support/traces";

const calls = callsOf(new Agent({ thinking: ADAPTIVE }).turns(2));
const READ: PlacedSpan[] = calls.map((call, n) => [openinference(call), 1, 10 + 10 * n, 15 + 10 * n]);
const CLAUDE = { "gen_ai.request.model": "claude-fable-5-1", "gen_ai.usage.input_tokens": 12 };
const readBatches = (spans: PlacedSpan[]) => read(jsonLines(spans.map((span) => placedOtlp([span]))));

test.each([
  ["another operation", { "gen_ai.request.model": "claude-fable-5-1", "gen_ai.operation.name": "generate_content" }],
  ["only a model and usage", CLAUDE],
  ["names of its own", OWN_CALL.attributes],
  ["an alias, and Claude's reply", { ...CLAUDE, "gen_ai.request.model": "smart", "gen_ai.response.model": "claude-fable-5-1" }],
])("calls whose spans have %s are said once, and leave a gap", async (_, attributes) => {
  const log = await readBatches([...READ, [ownSpan(attributes), 1, 30, 35], [ownSpan(attributes), 2, 10, 15]]);
  expect(log.messages).toMatch(/^2 calls to Claude could not be read\. [^\n]*`prefixscope record`\.$/);
  expect(log.report).toMatchObject({ status: "unknown", doubts: [{ reason: "span_rejected" }] });
});

test.each([
  ["an agent", { ...CLAUDE, "gen_ai.operation.name": "invoke_agent" }],
  ["a chain", { ...CLAUDE, "openinference.span.kind": "CHAIN" }],
  ["a tool", { ...CLAUDE, "traceloop.span.kind": "tool" }],
  ["a run of the AI SDK", { ...CLAUDE, "ai.operationId": "ai.generateText" }],
  ["a request that was served", { ...CLAUDE, "http.route": "/chat" }],
  ["an HTTP call", { "url.full": "https://api.anthropic.com/v1/messages" }],
  ["a choice of model", { model: "claude-fable-5-1", max_tokens: 100 }],
  ["another vendor's call", { ...CLAUDE, "gen_ai.request.model": "gpt-5", fallback_model: "claude-fable-5-1" }],
])("the span of %s is no lost call", async (_, attributes) => {
  const log = await readBatches([...READ, [ownSpan(attributes), 2, 30, 35]]);
  expect(log).toMatchObject({ problems: [], report: { status: "healthy" } });
});

test.each([
  ["around", 9, 26],
  ["within", 11, 12],
])("a span %s a call that was read is no lost call, in any order and encoding", async (_, from, to) => {
  const beside: PlacedSpan = [OWN_CALL, 1, from, to];
  const logs = [readBatches([...READ, beside]), readBatches([beside, ...READ]), read(toProtobuf(placedOtlp([beside, ...READ])))];
  for (const log of await Promise.all(logs)) expect(log).toMatchObject({ problems: [], report: { status: "healthy" } });
});

test("a span around a call without messages is not reported a second time", async () => {
  const hidden = withAttribute(READ[0][0], "input.value", "__REDACTED__");
  const log = await readBatches([
    [hidden, 1, 10, 15],
    [OWN_CALL, 1, 9, 16],
  ]);
  expect(log.messages).toMatch(/^1 call to Claude could not be read\. [^\n]*$/);
});

test("a known writer's call under a gateway's alias does not vanish", async () => {
  const alias = {
    "gen_ai.request.model": "smart",
    "gen_ai.provider.name": "gateway",
    "gen_ai.response.model": "claude-fable-5-1",
  };
  const span = genAi(calls[0]);
  const log = await readBatches([[{ ...span, attributes: { ...span.attributes, ...alias } }, 1, 10, 15]]);
  expect(log.requests).toHaveLength(1);
});

const failWith = (error: string) => ({ ...ownSpan({}), call: { ...calls[0], error: `Error code: 400 - ${error}` } });
const REFUSAL = bound("messages.1.content.0");

test("a program's span that fails with a 400 about thinking shows a refused call that has no span", async () => {
  const log = await readBatches([...READ, [failWith(REFUSAL), 1, 9, 30]]);
  expect(log.messages).toContain("the refused call has no span of its own");
  expect(log.report).toMatchObject({ status: "unknown", doubts: [{ reason: "span_rejected" }] });
});

test("a program's span that fails for another reason is no lost call", async () => {
  const log = await readBatches([...READ, [failWith("The cart is empty."), 1, 9, 30]]);
  expect(log).toMatchObject({ problems: [], report: { status: "healthy" } });
});

test("the refused call's own span accounts for the program's failure, in any order and at any time", async () => {
  const run = new Agent({ thinking: ADAPTIVE }).turns(2).edit(changeDate).fail(REFUSAL);
  const traced: PlacedSpan[] = callsOf(run).map((call, n) => [openinference(call), 1, 10 + 10 * n, 15 + 10 * n]);
  const failure: PlacedSpan = [failWith(REFUSAL), 1, 50, 50];
  for (const log of [await readBatches([...traced, failure]), await readBatches([failure, ...traced])])
    expect([log.problems, log.causes]).toEqual([[], ["system_changed"]]);
});
