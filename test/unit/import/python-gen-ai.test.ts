import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Agent, bound, changeDate, image, text, tool } from "@/test/support/conversation";
import { APPENDS, play, steps } from "@/test/support/random-agent";
import { read } from "@/test/support/read";
import { IS_THOROUGH } from "@/test/support/thoroughness";
import { type Call, callsOf, pythonOtlpLines, type TestSpan, withAttribute } from "@/test/support/traces";
import { LOGFIRE_WRITERS, logfire } from "@/test/support/writers/logfire";
import { langChainOpenllmetry, numberedOpenllmetry, OPENLLMETRY_WRITERS, openllmetry } from "@/test/support/writers/openllmetry";
import { PYDANTIC_AI_WRITERS, pydanticAi } from "@/test/support/writers/pydantic-ai";
import { limitCount, limitLength } from "@/test/support/writers/python-call";

/** OpenLLMetry, Logfire, pydantic-ai, and Python's writers of GenAI spans that have no reader of their own. */

type ToSpans = (call: Call) => TestSpan | TestSpan[];

const startAgent = (body = {}) => new Agent({ thinking: undefined, ...body });

async function readLog(log: string) {
  const result = await read(log);
  const { status, findings, doubts } = result.report;
  // Synthetic replies have no use of the cache, and the agent sets no mismatch behaviour.
  const found = findings.map(({ cause }) => cause).filter((cause) => !/cach|behavior/.test(cause));
  return { ...result, status, found, advice: doubts.map(({ message }) => message).join("\n") };
}

const trace = (agent: Agent, toSpans: ToSpans) => readLog(pythonOtlpLines(callsOf(agent).flatMap((call) => toSpans(call))));
const mapSpans = (toSpans: ToSpans, change: (span: TestSpan) => TestSpan) => (call: Call) => [toSpans(call)].flat().map(change);
const latest: ToSpans = (call) => logfire(call, { versions: ["latest"] });

function search(agent: Agent) {
  const id = agent.log.nextId("srvtoolu");
  return [
    { type: "server_tool_use", id, name: "web_search", input: { query: "refunds" } },
    { type: "web_search_tool_result", tool_use_id: id, content: [] },
  ];
}

const say = (agent: Agent) => text(`Here is finding ${agent.log.nextId("step")}.`);
const CITATIONS = [{ type: "web_search_result_location", url: "https://example.com", cited_text: "30 days" }];
const searchTurn = (agent: Agent) =>
  agent.turn({ content: [agent.thinking(), ...search(agent), agent.thinking(), { ...say(agent), citations: CITATIONS }] });

function pause(agent: Agent) {
  agent.turn({ content: [agent.thinking(), ...search(agent)], stop_reason: "pause_turn" }).messages.pop();
  return agent;
}

const APPEND_ONLY: Record<string, (agent: Agent) => Agent> = {
  "searches the web": (agent) => searchTurn(searchTurn(agent)),
  "gets redacted thinking": (agent) =>
    agent.turn({ content: [{ type: "redacted_thinking", data: agent.log.nextId("ZGF0YQ") }, agent.thinking(), agent.call()] }),
  "is compacted": (agent) =>
    agent.turn().turn({ content: [{ type: "compaction", content: "The story so far." }, agent.thinking(), agent.call()] }),
  "moves its cache marker": (agent) => {
    const [result] = agent.turn().messages[2].content;
    Object.assign(result, { content: [text("Done.")], cache_control: { type: "ephemeral" } });
    agent.turn();
    delete result.cache_control;
    return agent;
  },
};

describe.each([...OPENLLMETRY_WRITERS, ...LOGFIRE_WRITERS, ...PYDANTIC_AI_WRITERS])("$format, $shape", ({ write, isBlind }) => {
  const readAgent = (agent: Agent) => readLog(write(callsOf(agent)));

  test("any append-only agent has no finding", () =>
    fc.assert(
      fc.asyncProperty(steps(APPENDS), async (script) => {
        const log = await readAgent(play(script, { thinking: undefined }).turns(2));
        expect(log.found.filter((cause) => cause !== "request_failed")).toEqual([]);
        expect(log.status).toMatch(/healthy|unknown/);
      }),
      { seed: 20261231, numRuns: IS_THOROUGH ? 100 : 8 },
    ));

  test.each(Object.keys(APPEND_ONLY))("an agent that %s has no finding", async (name) => {
    const log = await readAgent(APPEND_ONLY[name](startAgent()).turns(2));
    expect([log.status, log.found]).toEqual([isBlind ? "unknown" : "healthy", []]);
  });

  test("a cleared result is named, with the 400 that it caused", async () => {
    const agent = startAgent().turns(3);
    agent.messages[2].content[0].content = "[cleared]";
    const log = await readAgent(agent.fail(bound("messages.3.content.0")));
    expect([log.status, log.causes, log.report.requests.length]).toEqual(["broken", ["tool_result_changed"], 4]);
  });

  test("cached tokens are counted once", async () => {
    const usage = { input_tokens: 100, cache_read_input_tokens: 2000, cache_creation_input_tokens: 30, output_tokens: 1000 };
    const { exported } = await readAgent(startAgent().turn({ usage }));
    expect(JSON.parse(exported).response.body.usage).toMatchObject(usage);
  });
});

test.each([
  ["OpenLLMetry", openllmetry, "unknown"],
  ["Logfire", (call) => logfire(call), "healthy"],
])("in %s's spans, a turn that is paused twice is no edit", async (_, toSpans, status) => {
  const agent = pause(pause(startAgent().turn()));
  const log = await trace(searchTurn(agent).turns(2), toSpans);
  expect([log.status, log.found]).toEqual([status, []]);
});

test.each<[string, ToSpans, boolean]>([
  ["Logfire's spans", (call) => logfire(call), true],
  ["OpenLLMetry's spans of the SDK", openllmetry, true],
  ["OpenLLMetry's spans of LangChain", langChainOpenllmetry, false],
])("the SDK's recipes are chosen only where they fit: %s", async (_, toSpans, fits) => {
  const { report, causes } = await trace(startAgent().turns(2).edit(changeDate).turn(), toSpans);
  expect([causes, JSON.stringify(report.findings).includes("anthropic-python")]).toEqual([["system_changed"], fits]);
});

describe("OpenLLMetry", () => {
  const editTools = (edit: (tools) => unknown, tools = [tool("read_file"), tool("run_tests")]) =>
    startAgent({ tools })
      .turns(2)
      .edit((body) => edit(body.tools))
      .turns(2);
  const reword = (index: number) => (tools) => Object.assign(tools[index], { description: "Does more." });

  test.each([
    ["a tool is added", (tools) => tools.push(tool("deploy"))],
    ["a tool that was never called is removed", (tools) => tools.pop()],
    ["a tool that was never called is reworded", reword(1)],
  ])("cannot judge that %s, as it may be deferred", async (_, edit) => {
    const log = await trace(editTools(edit), openllmetry);
    expect([log.status, log.found]).toEqual(["unknown", []]);
    expect(log.advice).toMatch(/OpenLLMetry.*`defer_loading`/);
  });

  test.each([
    ["a called tool is reworded", editTools(reword(0))],
    ["a called tool is removed", editTools((tools) => tools.shift(), [tool("read_file"), tool("a"), tool("b")])],
    ["the only tool is reworded", editTools(reword(0), [tool("other")])],
    ["all tools are removed", editTools((tools) => tools.splice(0), [tool("a"), tool("b")])],
    ["an added tool is called later, with nothing to load it", editTools((tools) => tools.push(tool("read_file")), [tool("a")])],
  ])("names it when %s", async (_, agent) => {
    const log = await trace(agent, openllmetry);
    expect([log.status, log.causes]).toEqual(["broken", ["tools_changed"]]);
    expect(JSON.stringify(log.report.findings.map(({ fix }) => fix))).not.toContain("not in the trace");
  });

  test("names an added tool at its first call, some turns later", async () => {
    const agent = editTools((tools) => tools.push(tool("deploy")));
    const log = await trace(agent.turn({ content: [agent.thinking(), agent.call("deploy")] }).turn(), openllmetry);
    expect([log.status, log.causes]).toEqual(["broken", ["tools_changed"]]);
  });

  test("takes a deferred tool that is added, loaded and called for no edit, until it is reworded", async () => {
    const agent = editTools((tools) => tools.push(tool("deploy", { defer_loading: true })));
    agent.messages.at(-1).content[0].content = [{ type: "tool_reference", tool_name: "deploy" }];
    agent.turn({ content: [agent.thinking(), agent.call("deploy")] }).turn();
    expect((await trace(agent, openllmetry)).found).toEqual([]);
    agent.edit((body) => reword(2)(body.tools)).turn();
    expect((await trace(agent, openllmetry)).causes).toEqual(["tools_changed"]);
  });

  test("names search results that are removed after their first replay", async () => {
    const agent = searchTurn(startAgent()).turn();
    agent.messages[1].content.splice(1, 2);
    expect((await trace(agent.turn(), openllmetry)).status).toBe("broken");
  });

  test("names a text that is changed at its first replay, beside search results", async () => {
    const agent = startAgent();
    agent.turn({ content: [agent.thinking(), say(agent), ...search(agent), agent.thinking(), agent.call()] });
    agent.messages[1].content[1] = text("Something else.");
    expect((await trace(agent.turn(), openllmetry)).causes).toEqual(["reply_reshaped"]);
  });

  test.each([
    ["an upload", (n) => ({ type: "uri", modality: "image", uri: `https://example.com/span-${n}/image.png` })],
    ["an open file", (n) => image(`<_io.BytesIO object at 0x7f0${n}>`)],
  ])("takes the changing address of %s for no edit", async (_, toPart) => {
    const log = await trace(startAgent().turns(3), (call) => {
      const span = openllmetry(call);
      const messages = JSON.parse(String(span.attributes["gen_ai.input.messages"]));
      messages[0].parts.push(toPart(call.n));
      return withAttribute(span, "gen_ai.input.messages", JSON.stringify(messages));
    });
    expect([log.status, log.found]).toEqual(["unknown", []]);
  });

  test("takes a thread's continuation for no edit", async () => {
    const toContinuation = (call: Call) => ({
      ...call,
      body: { model: call.body.model, messages: call.body.messages.slice(-1) },
    });
    const log = await trace(startAgent().turns(3), (call) => openllmetry(call.n > 0 ? toContinuation(call) : call));
    expect([log.status, log.found]).toEqual(["unknown", []]);
  });

  test("takes a system prompt that the attribute limit dropped for no edit", async () => {
    const log = await trace(startAgent().turns(3), (call) => limitCount(openllmetry(call), call.n === 0 ? 128 : 7));
    expect([log.status, log.found, log.requests.length]).toEqual(["unknown", [], 3]);
  });

  test.each([
    ["counted", (span) => span],
    ["not counted, as under Logfire", (span) => ({ ...span, dropped: 0 })],
  ])("reads the newest numbered messages when the dropped ones are %s", async (_, change) => {
    const toSpans = (call: Call) => change(limitCount(numberedOpenllmetry(call), 128));
    const agent = startAgent().turns(24);
    expect((await trace(agent, toSpans)).found).toEqual([]);
    agent.messages.at(-5).content[0].content = "[cleared]";
    expect((await trace(agent.turn(), toSpans)).causes).toEqual(["tool_result_changed"]);
  });

  test("takes a value that Logfire scrubbed for no edit", async () => {
    const scrub = (call: Call) => withAttribute(numberedOpenllmetry(call), "gen_ai.prompt.0.content", "[Scrubbed due to 'auth']");
    const log = await trace(startAgent().turns(3), (call) => (call.n === 0 ? numberedOpenllmetry(call) : scrub(call)));
    expect([log.status, log.found]).toEqual(["unknown", []]);
  });

  test("passes over LangChain's calls to another vendor", async () => {
    const log = await trace(startAgent({ model: "gpt-5" }).turns(2), (call) =>
      withAttribute(langChainOpenllmetry(call), "gen_ai.provider.name", "openai"),
    );
    expect(log.requests).toEqual([]);
  });
});

describe("Logfire", () => {
  const thinkTwice = (agent: Agent) => agent.turn({ content: [agent.thinking(), say(agent), agent.thinking(), agent.call()] });

  test.each([
    ["removes its first thinking block", ([, ...rest]) => rest],
    ["moves its thinking to the front", ([first, said, second, call]) => [first, second, said, call]],
    ["changes its text", ([first, , ...rest]) => [first, text("Something else."), ...rest]],
    ["removes all its thinking", ([, said, , call]) => [said, call]],
  ])("version 1 is not healthy if the first replay of a reply %s", async (_, reshape) => {
    const agent = thinkTwice(startAgent().turn());
    agent.messages[3].content = reshape(agent.messages[3].content);
    agent.turns(2);
    for (const countsThinking of [true, false])
      expect((await trace(agent, (call) => logfire(call, { countsThinking }))).status).not.toBe("healthy");
  });

  test('"latest" proves a chat healthy, and names a damaged signature', async () => {
    const agent = startAgent();
    for (let turn = 0; turn < 3; turn++) agent.turn({ content: [agent.thinking(), say(agent)] });
    expect((await trace(agent, latest)).status).toBe("healthy");
    agent.messages[1].content[0].signature = agent.messages[1].content[0].signature.slice(0, -2);
    expect((await trace(agent.turn(), latest)).causes).toContain("signature_damaged");
  });

  test('"latest" cannot see an image removed from a result, and says which setting can', async () => {
    const agent = startAgent().turn();
    const [result] = agent.messages[2].content;
    result.content = [text("A screenshot."), image("AAAA")];
    agent.turn();
    result.content.pop();
    const log = await trace(agent.turn(), latest);
    expect([log.status, log.found]).toEqual(["unknown", []]);
    expect(log.advice).toContain('version=[1, "latest"]');
    expect((await trace(agent, (call) => logfire(call, { versions: [1, "latest"] }))).causes).toEqual(["media_changed"]);
  });

  test("dates a streamed call by its start, and counts it once even if it is cut", async () => {
    const agent = startAgent().turns(3);
    const stream = (call: Call) => logfire(call, { streamed: true });
    const log = await trace(
      agent,
      mapSpans(stream, (span) => limitLength(span, 700)),
    );
    expect(log.requests.map(({ startedAt }) => startedAt)).toEqual(callsOf(agent).map(({ ms }) => ms));
    expect([log.status, log.found, log.problems]).toEqual(["unknown", [], []]);
    expect(log.advice).toContain("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT");
  });

  test("reads a token count as one, and passes over other requests and pending spans", async () => {
    const log = await trace(startAgent().turn(), (call) => {
      const [span] = logfire(call);
      const toRequest = (url: string) => ({ ...span, attributes: { url, request_data: span.attributes.request_data } });
      const pending = [span, ...pydanticAi(call)].map((own) => withAttribute(own, "logfire.span_type", "pending_span"));
      return [toRequest("/v1/messages/count_tokens"), toRequest("/v1/models"), ...pending];
    });
    expect([log.requests.map(({ endpoint }) => endpoint), log.problems]).toEqual([["count_tokens"], []]);
  });
});

describe("pydantic-ai", () => {
  const addTool = (more = {}) =>
    startAgent()
      .turns(2)
      .edit((body) => body.tools.push(tool("deploy", more)))
      .turn();

  test("names an added tool with its own recipe, unless its request parameters are off", async () => {
    const log = await trace(addTool(), pydanticAi);
    expect(log.causes).toEqual(["tools_changed"]);
    expect(JSON.stringify(log.report.findings)).toContain("ToolReturn(tools=");
    const withoutParameters = mapSpans(pydanticAi, (span) => withAttribute(span, "model_request_parameters"));
    expect((await trace(addTool({ defer_loading: true }), withoutParameters)).found).toEqual([]);
  });

  test("keeps no setting of the API's own tools", async () => {
    const native_tools = [{ kind: "web_search" }, { kind: "mcp_server", authorization_token: "hunter2hunter2" }];
    const toSpans = mapSpans(pydanticAi, (span) =>
      withAttribute(span, "model_request_parameters", JSON.stringify({ native_tools })),
    );
    const { exported } = await trace(startAgent().turn(), toSpans);
    expect(exported).toContain("web_search");
    expect(exported).not.toContain("hunter2");
  });

  test("takes a history that is trimmed to a compaction for no edit", async () => {
    const agent = APPEND_ONLY["is compacted"](startAgent());
    agent.messages.splice(0, 3);
    const log = await trace(agent.turns(2), pydanticAi);
    expect([log.status, log.found]).toEqual(["unknown", []]);
  });

  test("does not charge a run with the 400 of an agent that its tool called", async () => {
    const addStack = (span: TestSpan) => {
      for (const { attributes } of span.events ?? []) attributes["exception.stacktrace"] = 'File "pydantic_ai/tool_manager.py"';
      return span;
    };
    const log = await trace(startAgent().turn().fail(bound("messages.1.content.0")), mapSpans(pydanticAi, addStack));
    expect(log.requests).toHaveLength(1);
  });

  test.each([
    ["Logfire", (call) => logfire(call), "healthy"],
    ["Logfire's streams", (call) => logfire(call, { streamed: true }), "healthy"],
    ["OpenLLMetry", (call) => [openllmetry(call)], "unknown"],
  ])("counts each call once beside %s", async (_, toSpans, status) => {
    const both = (call: Call) => [...toSpans({ ...call, ms: call.ms + 5 }), ...pydanticAi(call)];
    const agent = startAgent();
    // Two records are paired by their ids only if those look as if the API had issued them.
    const nextId = agent.log.nextId.bind(agent.log);
    agent.log.nextId = (prefix) => `${nextId(prefix)}Xk9fQ2mZr7LwB4vTn8HcY1pD`;
    agent.turns(3);
    const { report } = await trace(agent, both);
    expect([report.status, report.requests.length, report.cost.outputTokens]).toEqual([status, 3, 3000]);
    const failed = await trace(agent.edit(changeDate).fail(bound("messages.1.content.0")), both);
    expect([failed.causes, failed.report.requests.length]).toEqual([["system_changed"], 4]);
    expect(JSON.stringify(failed.report.findings)).toContain('"framework":"pydantic-ai"');
  });
});

describe("an unknown Python writer", () => {
  const unknown = mapSpans(latest, (span) => ({ ...span, scope: "acme.tracing" }));

  test("has its signatures read, and is never healthy", async () => {
    const agent = searchTurn(startAgent()).turns(2);
    const log = await trace(agent, unknown);
    expect([log.status, log.found]).toEqual(["unknown", []]);
    expect(log.advice).toContain("logfire.instrument_anthropic()");
    expect(JSON.stringify([log.report, log.sources])).not.toMatch(/AI SDK|No signatures/);
    agent.messages[3].content[0].signature = agent.messages[3].content[0].signature.slice(0, -2);
    expect((await trace(agent.turn(), unknown)).causes).toContain("signature_damaged");
  });

  test("may leave out what OpenLLMetry does", async () => {
    const agent = searchTurn(startAgent()).edit((body) => body.tools.push(tool("deploy", { defer_loading: true })));
    const log = await trace(agent.turns(2), (call) => ({ ...openllmetry(call), name: "chat", scope: "acme.tracing" }));
    expect([log.requests[0].format, log.status, log.found]).toEqual(["gen-ai-spans", "unknown", []]);
  });
});

const withoutMessages = (span: TestSpan) => withAttribute(span, "gen_ai.input.messages");

test.each<[string, ToSpans]>([
  ["TRACELOOP_TRACE_CONTENT", mapSpans(openllmetry, withoutMessages)],
  ["use_attributes", mapSpans(openllmetry, withoutMessages)],
  ["OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", mapSpans(openllmetry, (span) => limitCount(span, 4))],
  ["OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", mapSpans(logfire, (span) => withAttribute(span, "request_data"))],
  ['version=[1, "latest"]', mapSpans(latest, (span) => withAttribute(span, "gen_ai.response.id"))],
  ['event_mode="logs"', mapSpans(pydanticAi, withoutMessages)],
  [
    "include_content=True",
    mapSpans(pydanticAi, (span) => withAttribute(span, "gen_ai.input.messages", '[{"role":"user","parts":[{"type":"text"}]}]')),
  ],
  ["SPAN_ONLY", mapSpans(openllmetry, (span) => ({ ...withoutMessages(span), scope: "gen_ai", name: "chat" }))],
])("an unreadable span's problem names %s", async (setting, toSpans) => {
  const log = await trace(startAgent().turns(2), toSpans);
  expect(log.requests).toEqual([]);
  expect(log.messages).toContain(setting);
});
