import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, image, text, tool } from "@/test/support/conversation";
import { read } from "@/test/support/read";
import { callsOf, pythonOtlpLines, type TestSpan } from "@/test/support/traces";
import { STRANDS_WRITERS, strandsSpan } from "@/test/support/writers/strands";

const agent = () => new Agent({ thinking: ADAPTIVE }).turns(3);
const readSpans = (run: Agent, change: (span: TestSpan) => TestSpan) =>
  read(pythonOtlpLines(callsOf(run).map((call) => change(strandsSpan(call)))));
const listDoubts = ({ report }) => report.doubts.map(({ message }) => message).join("\n");

const RUNS = {
  "no edit": () => agent().turns(2),
  "a new date": () => agent().edit(changeDate).turns(2),
  "a sliding window": () =>
    agent()
      .edit((body) => body.messages.splice(1, 2))
      .turns(2),
  "stripped thinking": () => agent().strip(3).turns(2),
  "a damaged signature": () =>
    agent()
      .edit((body) => (body.messages[3].content[0].signature += "x"))
      .turn(),
  "a switch to a model that cannot read the thinking": () =>
    agent()
      .edit((body) => (body.model = "claude-sonnet-4-5"))
      .turn(),
  "a 400": () => agent().edit(changeDate).fail(bound("messages.1.content.0")),
  "bytes, which are not logged": () => {
    const run = agent().turn({ content: [{ type: "redacted_thinking", data: "c2VjcmV0IHRob3VnaHRz" }, text("Show me.")] });
    return run.edit((body) => body.messages.at(-1).content.push(image("aGk="))).turns(2);
  },
};

describe.each(STRANDS_WRITERS)("in $shape", ({ write }) => {
  test.each(Object.entries(RUNS))("a run with %s has the wire's causes, and is not healthy", async (_, play) => {
    const wire = await read(String(play().log));
    const trace = await read(write(callsOf(play())));
    expect([trace.problems, trace.causes]).toEqual([[], wire.causes]);
    expect(trace.report.status).toBe(wire.report.status.replace("healthy", "unknown"));
  });

  test("an added tool cannot be seen, and the doubt says how to log tools in Python", async () => {
    const run = agent().edit((body) => body.tools.push(tool("deploy")));
    const trace = await read(write(callsOf(run.turns(2))));
    expect(trace.report.status).toBe("unknown");
    expect(listDoubts(trace)).toMatch(/Strands leaves the tools.*capture\(\)/);
  });
});

/** Python's SDK keeps a span's newest events. */
const keepLastEvents = (limit: number) => (span: TestSpan) => ({
  ...span,
  events: span.events.slice(-limit),
  droppedEvents: Math.max(span.events.length - limit, 0),
});

test.each([4, 5, 8, 9])("what a limit of %i events drops is no edit", async (limit) => {
  const trace = await readSpans(agent().turns(6), keepLastEvents(limit));
  expect([trace.report.status, trace.report.findings]).toEqual(["unknown", []]);
  expect(listDoubts(trace)).toContain("OTEL_SPAN_EVENT_COUNT_LIMIT");
});

const changeEventTexts = (change: (text: string) => string) => (span: TestSpan) => ({
  ...span,
  events: span.events.map(({ name, attributes }) => ({
    name,
    attributes: Object.fromEntries(Object.entries(attributes).map(([key, value]) => [key, change(String(value))])),
  })),
});

test.each([30, 120])("what a limit of %i characters cuts is no edit", async (limit) => {
  const trace = await readSpans(
    agent().turns(2),
    changeEventTexts((value) => value.slice(0, limit)),
  );
  expect([trace.report.status, trace.causes]).toEqual(["unknown", []]);
  expect(listDoubts(trace)).toContain("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT");
});

test("redacted messages are refused by the name of Strands' setting", async () => {
  const trace = await readSpans(
    agent(),
    changeEventTexts(() => "[REDACTED]"),
  );
  expect(trace.requests).toEqual([]);
  expect(trace.messages).toMatch(/3 calls to Claude could not be read.*gen_ai_unredacted_attributes/);
});

test("a blank text that Strands removes after logging it is no edit to an earlier turn", async () => {
  const run = agent();
  run.turn({ content: [run.thinking(), text("\n\n"), run.call()] }).turn();
  const trace = await readSpans(run.edit((body) => body.messages[7].content.splice(1, 1)).turns(2), (span) => span);
  expect(trace.causes).toEqual([]);
});

test.each([
  ["gen_ai.usage.cache_read_input_tokens", 100],
  ["gen_ai.usage.cache_read.input_tokens", 60],
])("with %s, the uncached input tokens are %i", async (key, uncached) => {
  const usage = { "gen_ai.usage.input_tokens": 100, [key]: 40 };
  const trace = await readSpans(new Agent().turn(), (span) => ({ ...span, attributes: { ...span.attributes, ...usage } }));
  expect(JSON.parse(trace.exported).response.body.usage).toMatchObject({ input_tokens: uncached, cache_read_input_tokens: 40 });
});

test("a history that Strands' window cut is blamed on the window", async () => {
  const run = agent()
    .turn({ content: [text("Done.")] })
    .turns(2);
  const { report } = await readSpans(run.edit((body) => body.messages.splice(0, 8)).turn(), (span) => span);
  expect(report.findings[0].message).toContain("most likely Strands' edit");
});
