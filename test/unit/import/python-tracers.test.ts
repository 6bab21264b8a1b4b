import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, text, tool } from "@/test/support/conversation";
import { APPENDS, play, steps } from "@/test/support/random-agent";
import { jsonLines, read } from "@/test/support/read";
import { callsOf, pythonOtlpLines, withAttribute } from "@/test/support/traces";
import { langfuseInPython, writeLangfuse } from "@/test/support/writers/langfuse";
import { langsmithRunInPython, writeLangsmith } from "@/test/support/writers/langsmith";
import { openinferenceInPython, writeOpeninference } from "@/test/support/writers/openinference";

const start = (body = {}) => new Agent({ thinking: ADAPTIVE, ...body });
const through = (write, agent: Agent) => read(write(callsOf(agent)));
const doubtsOf = ({ report }) => report.doubts.map(({ message }) => message).join("\n");
const clearResult = (index: number) => (body) => (body.messages.at(index).content.at(-1).content = "[cleared]");

function searchTheWeb(agent: Agent) {
  const id = agent.log.nextId("srvtoolu");
  const citations = [{ type: "web_search_result_location", url: "https://example.com/", cited_text: "It's here." }];
  const content = [
    agent.thinking(),
    { type: "server_tool_use", id, name: "web_search", input: { query: "refunds" } },
    { type: "web_search_tool_result", tool_use_id: id, content: [{ type: "web_search_result", encrypted_content: "abc" }] },
    { type: "redacted_thinking", data: agent.log.nextId("ZGF0YQ") },
    { ...text(`It's in ${id}.\nLook.`), citations },
    agent.call(),
    agent.call(),
  ];
  agent.turn({ content });
  agent.messages.at(-1).content[0].is_error = true;
  return agent;
}

const WHOLE = {
  "OpenInference with reply objects": writeOpeninference({ objects: true }),
  LangSmith: writeLangsmith,
  Langfuse: writeLangfuse(),
  "Langfuse, streamed": writeLangfuse(true),
};

const RUNS = {
  "no edit": () => searchTheWeb(start().turns(2)).turns(2),
  "a new date": () => searchTheWeb(start()).turns(2).edit(changeDate).turns(2),
  "a cleared result": () => start().turns(3).edit(clearResult(2)).turns(2),
  "an edited call": () =>
    start()
      .turns(3)
      .edit((body) => (body.messages[1].content[1].input.lines = 1))
      .turns(2),
  "thinking left out later": () => start().turns(3).strip(3).turns(2),
  "an edit that gets a 400": () => start().turns(3).edit(changeDate).fail(bound("messages.1.content.0")),
};

describe.each(Object.entries(RUNS))("with %s", (_, run) => {
  test.each(Object.entries(WHOLE))("%s has the wire's verdicts and cost", async (_, write) => {
    const summarise = ({ problems, verdicts, causes, report }) => [
      problems,
      verdicts,
      causes,
      report.status,
      report.cost.billedUsd,
    ];
    expect(summarise(await through(write, run()))).toEqual(summarise(await read(String(run().log))));
  });
});

const LIMITED = {
  "128 attributes": writeOpeninference({ objects: true, countLimit: 128 }),
  "40 attributes": writeOpeninference({ countLimit: 40 }),
  "12 attributes": writeOpeninference({ countLimit: 12 }),
  "60 attributes and hidden text": writeOpeninference({ countLimit: 60, hideInputText: true }),
  "1,000 characters": writeOpeninference({ objects: true, lengthLimit: 1000 }),
  "200 characters and 60 attributes": writeOpeninference({ lengthLimit: 200, countLimit: 60 }),
};

test.each(Object.entries({ ...WHOLE, ...LIMITED }))("an agent that only appends has no harmful finding: %s", (name, write) => {
  const { defer, ...visibleMoves } = APPENDS;
  const property = fc.asyncProperty(steps(name.startsWith("Langfuse") ? visibleMoves : APPENDS), async (script) => {
    const log = await through(write, searchTheWeb(play(script, { thinking: ADAPTIVE })).turns(2));
    expect([log.problems, log.causes]).toEqual([[], []]);
  });
  return fc.assert(property, { seed: 20261229, numRuns: 20 });
});

describe("OpenInference", () => {
  const limited = writeOpeninference({ objects: true, countLimit: 50 });
  const firstSpan = () => openinferenceInPython(callsOf(start().turn())[0]);

  test("past the attribute limit, is one conversation with its whole cost, and names that limit", async () => {
    const agent = start().turns(9);
    const log = await through(limited, agent);
    expect(log.report).toMatchObject({ status: "unknown", findings: [], conversations: [{}] });
    expect(log.report.cost.billedUsd).toBe((await read(String(agent.log))).report.cost.billedUsd);
    expect(doubtsOf(log)).toContain("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT");
    expect(JSON.stringify([log.report, log.sources])).not.toContain("HIDE_INPUTS");
  });

  test.each([1, 2, 3, 4, 5, 8])("a change of the system prompt or a tool after turn %i is named, limit or not", async (turns) => {
    const reword = (body) => (body.tools[1].description = "Reworded.");
    expect((await through(limited, start().turns(turns).edit(changeDate).turns(2))).causes).toEqual(["system_changed"]);
    expect((await through(limited, start().turns(turns).edit(reword).turns(2))).causes).toEqual(["tools_changed"]);
  });

  test("an edit among the surviving messages is named at its real path", async () => {
    const { report } = await through(limited, start().turns(8).edit(clearResult(-3)).turns(2));
    expect(report.findings).toMatchObject([{ cause: "tool_result_changed", path: expect.stringMatching(/^messages\.14\./) }]);
  });

  test("a length limit that cuts only what follows the messages is no change of the system prompt", async () => {
    const agent = start().turns(3);
    const lengthLimit = openinferenceInPython(callsOf(agent)[2]).attributes["input.value"].indexOf('"system"') + 20;
    const log = await through(writeOpeninference({ lengthLimit }), agent);
    expect(log.verdicts).toEqual(["", "valid", "valid valid"]);
  });

  test("an argument that was not given is not sent, whatever its address", async () => {
    const spans = callsOf(start({ system: undefined, tools: undefined }).turns(3)).map((call) => {
      const logged = { ...call.body, system: `<anthropic.Omit object at 0x7f${call.n}>`, tools: "NOT_GIVEN" };
      return withAttribute(openinferenceInPython(call), "input.value", JSON.stringify(logged));
    });
    expect((await read(pythonOtlpLines(spans))).report).toMatchObject({ status: "healthy", findings: [] });
  });

  test("an object that cannot be read is no edit, and proves nothing", async () => {
    const calls = callsOf(start().turns(3));
    for (const { body, n } of calls) body.messages[0].content = `<generator object Chat.blocks.<locals>.<genexpr> at 0x7f${n}>`;
    expect((await read(writeOpeninference()(calls))).report).toMatchObject({ status: "unknown", findings: [] });
  });

  test.each([
    ["a parsed date", /(text='Done.')\)/, "$1, parsed_output=Order(due=datetime.date(2026, 1, 1)))", "healthy"],
    ["a value that JSON lacks", /lines': 40/, "lines': inf", "unknown"],
  ])("a replayed object with %s is no edit", async (_, pattern, replacement, status) => {
    const agent = start();
    agent.turn({ content: [agent.thinking(), text("Done."), agent.call()] }).turns(2);
    const log = writeOpeninference({ objects: true })(callsOf(agent));
    expect(log).toMatch(pattern);
    expect((await read(log.replace(new RegExp(pattern, "g"), replacement))).report).toMatchObject({ status, findings: [] });
  });

  test("text that looks like an object stays text", async () => {
    const agent = start({ messages: [{ role: "user", content: "Block(a=1)" }] }).turns(2);
    agent.messages[0].content = "Other(a=1)";
    expect((await through(writeOpeninference(), agent.turn())).report.status).toBe("broken");
  });

  test("a parsed reply equals its replay", async () => {
    const agent = start();
    const calls = callsOf(agent.turn({ content: [text('{"total": 1}'), agent.thinking(), agent.call()] }).turns(2));
    calls[0].reply.content[0].parsed_output = { total: 1 };
    expect((await read(writeOpeninference({ objects: true })(calls))).report).toMatchObject({ status: "healthy", findings: [] });
  });

  test.each([
    ["its name", { name: "beta.messages.count_tokens" }, undefined],
    ["its answer", {}, '{"input_tokens": 120}'],
  ])("a token count is known by %s, and is no turn", async (_, fields, output) => {
    const [call] = callsOf(start().turn());
    const span = withAttribute({ ...openinferenceInPython({ ...call, reply: null }), ...fields }, "output.value", output);
    expect((await read(pythonOtlpLines([span]))).requests).toMatchObject([{ endpoint: "count_tokens" }]);
  });

  test("a stream that was left early is a partial reply", async () => {
    const log = await through(writeOpeninference(), start().turn({ stop_reason: null }));
    expect(log.requests[0].response.partial).toBe(true);
  });

  test("hidden input names Python's setting", async () => {
    const { messages } = await read(pythonOtlpLines([withAttribute(firstSpan(), "input.value", "__REDACTED__")]));
    expect(messages).toMatch(/OPENINFERENCE_HIDE_INPUTS, or hide_inputs/);
  });

  test("another instrumentation that loses its input to the limit names the limit", async () => {
    const span = { ...withAttribute(firstSpan(), "input.value"), scope: "openinference.instrumentation.bedrock", dropped: 9 };
    expect((await read(pythonOtlpLines([span]))).messages).toMatch(/OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT/);
  });

  test("LangChain's span asks for the SDK's instrumentation, and is harmless beside it", async () => {
    const span = {
      ...withAttribute(firstSpan(), "input.value", '{"messages": [[{"lc": 1}]]}'),
      scope: "openinference.instrumentation.langchain",
    };
    expect((await read(pythonOtlpLines([span]))).messages).toContain("AnthropicInstrumentor");
    const beside = (other) => read(pythonOtlpLines([other]) + writeOpeninference()(callsOf(start().turns(2))));
    expect((await beside(span)).report.status).toBe("healthy");
    expect((await beside(withAttribute(span, "llm.provider", "aws"))).report.status).toBe("unknown");
  });
});

describe("LangSmith", () => {
  test("counts the cached tokens of a reply that calls a tool", async () => {
    const agent = start().turns(2, { usage: { input_tokens: 10, output_tokens: 500, cache_read_input_tokens: 9000 } });
    expect((await through(writeLangsmith, agent)).report.cost).toEqual((await read(String(agent.log))).report.cost);
  });

  test("a reply that comes back without thinking is a doubt only if its tokens show that it had some", async () => {
    const stripped = await through(writeLangsmith, start().turn().strip(1).turns(2));
    expect([stripped.report.status, stripped.causes]).toEqual(["unknown", []]);
    expect(doubtsOf(stripped)).toMatch(/wrap_anthropic.*capture\(\)/);

    const agent = start();
    agent.turn({ content: [agent.call()], usage: { input_tokens: 100, output_tokens: 60 } }).turns(2);
    expect((await through(writeLangsmith, agent)).report.status).toBe("healthy");
  });

  test.each([
    ["python", {}, /LANGSMITH_HIDE_INPUTS, or hide_inputs/],
    ["node", {}, /LANGSMITH_HIDE_INPUTS, or hideInputs/],
    ["python", { messages: [[{ lc: 1 }]] }, /wrap_anthropic/],
    ["node", { messages: [[{ lc: 1 }]] }, /wrapAnthropic/],
  ])("runs without a request are one problem in the words of %s, and a doubt", async (runtime, inputs, advice) => {
    const runs = callsOf(start().turns(4)).map(langsmithRunInPython);
    for (const run of runs.slice(2)) Object.assign(run, { inputs, extra: { ...run.extra, runtime: { runtime } } });
    const log = await read(jsonLines(runs));
    expect([log.report.status, log.problems.length]).toEqual(["unknown", 1]);
    expect(log.messages).toMatch(advice);
  });
});

describe("Langfuse", () => {
  const WEB_SEARCH = { type: "web_search_20250305", name: "web_search", max_uses: 3 };

  test("a finding and its fix have the tool in the API's shape", async () => {
    const agent = start()
      .turns(2)
      .edit((body) => (body.tools[1].description = "Reworded."));
    const { report } = await through(writeLangfuse(), agent.turn());
    expect(report.findings).toMatchObject([{ cause: "tools_changed", path: "tools.1.description" }]);
    expect(JSON.stringify(report.findings)).toContain("run_tests");
    expect(JSON.stringify(report.findings)).not.toMatch(/function\\*"/);
  });

  test("a tool that cannot be converted is a tool, and no message", async () => {
    const agent = start({ tools: [tool("read_file"), { type: "mcp_toolset", mcp_server_name: "shop" }] }).turns(3);
    expect((await through(writeLangfuse(), agent)).report).toMatchObject({ status: "healthy", findings: [] });
    expect((await through(writeLangfuse(), agent.edit((body) => body.tools.pop()).turn())).causes).toEqual(["tools_changed"]);
  });

  test("a built-in tool's lost settings are a doubt", async () => {
    const log = await through(writeLangfuse(), start({ tools: [tool("read_file"), WEB_SEARCH] }).turns(3));
    expect([log.report.status, log.causes]).toEqual(["unknown", []]);
    expect(doubtsOf(log)).toContain("CallbackHandler");
  });

  test("beside a tool search, an added tool may be deferred, and a reworded tool that was called is an edit", async () => {
    const search = { type: "tool_search_tool_regex_20251119", name: "tool_search_tool_regex" };
    const agent = start({ tools: [tool("read_file"), search] }).turns(2);
    agent.edit((body) => body.tools.push(tool("refund", { defer_loading: true }))).turns(2);
    const log = await through(writeLangfuse(), agent);
    expect([log.report.status, log.causes]).toEqual(["unknown", []]);
    expect(doubtsOf(log)).toContain("defer_loading");

    agent.edit((body) => (body.tools[0].description = "Reworded.")).turn();
    expect((await through(writeLangfuse(), agent)).causes).toEqual(["tools_changed"]);
  });

  test("a changed entry of tool_calls is an edit, because Python sends it in the block's place", async () => {
    const spans = callsOf(start().turns(3)).map((call) => langfuseInPython(call));
    const key = "langfuse.observation.input";
    spans[2].attributes[key] = spans[2].attributes[key].replace('"args":{"path"', '"args":{"file"');
    expect((await read(pythonOtlpLines(spans))).report.status).toBe("broken");
  });

  test.each([
    {
      input: 10,
      output: 500,
      cache_read_input_tokens: 2000,
      cache_creation_input_tokens: 300,
      cache_creation_ephemeral_5m_input_tokens: 300,
    },
    {
      input: 10,
      output: 500,
      total: 2810,
      input_cache_read: 2000,
      input_cache_creation: 0,
      input_ephemeral_5m_input_tokens: 300,
    },
    {
      input: 0,
      output: 500,
      total: 2810,
      input_cache_read: 2000,
      input_cache_creation: 300,
      input_ephemeral_5m_input_tokens: 300,
    },
  ])("counts cache writes once (%#)", async (details) => {
    const usage = { input_tokens: 10, output_tokens: 500, cache_read_input_tokens: 2000, cache_creation_input_tokens: 300 };
    const agent = start().turn({ usage });
    const span = withAttribute(
      langfuseInPython(callsOf(agent)[0]),
      "langfuse.observation.usage_details",
      JSON.stringify(details),
    );
    expect((await read(pythonOtlpLines([span]))).report.cost).toEqual((await read(String(agent.log))).report.cost);
  });
});
