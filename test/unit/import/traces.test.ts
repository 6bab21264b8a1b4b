import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { ADAPTIVE, Agent, bound, changeDate, dropped, text, tool } from "@/test/support/conversation";
import { issued } from "@/test/support/gateway";
import { judge } from "@/test/support/judge";
import { jsonLines, read } from "@/test/support/read";
import { IS_THOROUGH, runCount } from "@/test/support/thoroughness";
import {
  aiSdk,
  anthropicSdk,
  callsOf,
  devtools,
  genAi,
  langfuse,
  langsmithRun,
  OTHER_SPAN,
  openinference,
  otlp,
  otlpLines,
  withAttribute,
} from "@/test/support/traces";

const spansOf = (writer) => (agent: Agent) => otlpLines(callsOf(agent).map((call) => writer(call)));

const SIGNED = {
  OpenInference: spansOf(openinference),
  "OpenInference, streamed": spansOf((call) => openinference(call, true)),
  "the AI SDK 6": spansOf(aiSdk),
  Langfuse: spansOf(langfuse),
  "LangSmith, streamed": (agent) => jsonLines(callsOf(agent).map((call) => langsmithRun(call, true))),
  "the devtools' middleware": (agent) => devtools(callsOf(agent), "middleware"),
};
const UNSIGNED = { "the AI SDK 7": spansOf(genAi), "the Anthropic SDK": spansOf(anthropicSdk) };

const agent = () => new Agent({ thinking: ADAPTIVE }).turns(3);
const clear = (body) => (body.messages[2].content[0].content = "[cleared]");
const RUNS = {
  "no edit": () => agent().turns(2),
  "a new date": () => agent().edit(changeDate).turns(2),
  "a cleared result": () => agent().edit(clear).turns(2),
  "a dropped turn": () =>
    agent()
      .edit((body) => body.messages.splice(3, 2))
      .turns(2),
  "thinking left out in the middle": () => agent().strip(3).turns(2),
  "a cleared result that gets a 400": () => agent().edit(clear).fail(bound("messages.2.content.0")),
};

describe.each(Object.entries(RUNS))("with %s", (_, play) => {
  test.each(Object.entries(SIGNED))("%s has the wire's verdicts", async (_, writer) => {
    const [wire, trace] = [await read(String(play().log)), await read(writer(play()))];
    expect([trace.problems, trace.verdicts, trace.causes]).toEqual([[], wire.verdicts, wire.causes]);
    expect(trace.report.status).toBe(wire.report.status);
  });

  test.each(Object.entries(UNSIGNED))("%s has the wire's mismatches, and nothing is valid", async (_, writer) => {
    const [wire, trace] = [await read(String(play().log)), await read(writer(play()))];
    expect([trace.verdicts, trace.causes]).toEqual([wire.verdicts.map((own) => own.replaceAll("valid", "unknown")), wire.causes]);
    expect(trace.report.status).toBe(wire.report.status.replace("healthy", "unknown"));
  });
});

describe("spans without tools", () => {
  const late = () =>
    agent()
      .edit((body) => body.tools.push(tool("deploy")))
      .turns(2);
  const without = (writer, key: string) => (call) => withAttribute(writer(call), key);

  test.each([
    ["the Anthropic SDK's", anthropicSdk],
    ["the AI SDK 6's, once a collector has dropped them", without(aiSdk, "ai.prompt.tools")],
    ["the AI SDK 7's, likewise", without(genAi, "gen_ai.tool.definitions")],
  ])("are never healthy: %s", async (_, writer) => {
    const { report, view } = await judge(spansOf(writer)(late()));
    expect([report.status, report.findings]).toEqual(["unknown", []]);
    expect(view.requests.at(-1).hidden).toEqual(["tools"]);
  });

  test("are not what the devtools' telemetry writes: it shows a new tool, and no changed schema", async () => {
    const reshaped = agent()
      .edit((body) => (body.tools[0].input_schema = { type: "object" }))
      .turn();
    expect((await read(devtools(callsOf(late()), "telemetry"))).causes).toEqual(["tools_changed"]);
    expect((await read(devtools(callsOf(reshaped), "telemetry"))).report.status).toBe("unknown");
  });
});

describe("what a limit cut", () => {
  const repeating = () => {
    const own = new Agent({ thinking: ADAPTIVE });
    for (let n = 0; n < 6; n++) {
      own.turn(n % 2 ? { content: [own.thinking(), text(`Step ${n} is done, and the next can begin.`)] } : {});
      if (n % 2) own.messages.at(-1).content = [text("Continue.")];
    }
    return own;
  };
  const shortened = (span, length: number) => {
    const cut = (value) => (Array.isArray(value) ? value.map(cut) : typeof value === "string" ? value.slice(0, length) : value);
    return { ...span, attributes: Object.fromEntries(Object.entries(span.attributes).map(([key, value]) => [key, cut(value)])) };
  };

  test("from the front is never an edit, however many parts each span keeps", async () => {
    const calls = callsOf(repeating());
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(20), { minLength: 6, maxLength: 6 }), async (kept) => {
        const { report } = await read(otlpLines(calls.map((call, n) => anthropicSdk(call, kept[n]))));
        expect([report.status, report.findings]).toEqual(["unknown", []]);
      }),
      { seed: 20261227, numRuns: runCount(150) },
    );
  });

  test.each(Object.entries({ openinference, aiSdk, genAi, anthropicSdk, langfuse }))(
    "from the end of %s's attributes is never an edit, and never healthy",
    async (_, writer) => {
      const spans = callsOf(repeating()).map((call) => writer(call));
      for (let length = 80; length < 1900; length += IS_THOROUGH ? 37 : 185) {
        const { report, sources } = await read(otlpLines(spans.map((span) => shortened(span, length))));
        expect([length, report.status, report.findings]).toEqual([length, "unknown", []]);
        expect(sources[0].cannotProve.join()).toContain("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT");
      }
    },
  );

  test("leaves an edit in the rest to be found", async () => {
    const late = agent()
      .edit((body) => (body.messages[4].content[0].content = "[cleared]"))
      .turn();
    const front = await read(otlpLines(callsOf(late).map((call) => anthropicSdk(call, 7))));
    expect([front.causes, front.verdicts.at(-1)]).toEqual([["tool_result_changed"], "unknown prefix_mismatch"]);
    expect(front.sources[0].cannotProve.join()).toContain("ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES");

    const spans = callsOf(agent().edit(clear).turns(3)).map((call) => aiSdk(call));
    const end = await read(otlpLines(spans.map((span) => shortened(span, 1900))));
    expect(end.causes).toEqual(["tool_result_changed"]);
  });

  test("from the number of attributes does not damage a signature", async () => {
    const spans = callsOf(agent()).map((call) => openinference(call, true));
    const { attributes } = spans[1];
    spans[1] = { ...spans[1], dropped: 9, attributes: Object.fromEntries(Object.entries(attributes).slice(0, 7)) };
    const { report, sources } = await read(otlpLines(spans));
    expect([report.status, report.findings]).toEqual(["healthy", []]);
    expect(sources[0].cannotProve.join()).toContain("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT");
  });
});

test("turns that are kept after a summary that the trace does not hold are no edit", async () => {
  const summarised = agent()
    .edit((body) => body.messages.splice(0, 3, { role: "assistant", content: [{ type: "compaction", content: "So far." }] }))
    .turn();
  const { report } = await read(spansOf(anthropicSdk)(summarised));
  expect([report.status, report.findings]).toEqual(["unknown", []]);
});

describe("where the thinking setting is not logged", () => {
  test("a mismatch that got a 200 is neither dropped nor flagged, and says nothing of the account", async () => {
    const { view, findings, report } = await judge(spansOf(langfuse)(RUNS["a new date"]()));
    expect(view.blocks[0].runs.at(-1)).toMatchObject({ verdict: "prefix_mismatch", fate: "unknown" });
    expect(findings[0].message).toContain("does not show whether it dropped that thinking");
    expect(report.account.enforcement).toBe("unknown");
  });

  test("the API's report still counts", async () => {
    const reported = new Agent()
      .turn()
      .edit(changeDate)
      .turn({ input_transformations: [dropped("messages.1.content.0")] });
    const { report } = await judge(spansOf(aiSdk)(reported));
    expect(report.requests[1].blocks).toEqual([
      { path: "messages.1.content.0", verdict: "prefix_mismatch", reported: "dropped" },
    ]);
    expect(report.findings[0].framework).toBe("ai-sdk");
  });
});

test("a report of a mismatch in a part that spans lack sends people to a fuller log", async () => {
  const hidden = new Agent().turn().turn({ input_transformations: [dropped("messages.1.content.0")] });
  const { findings } = await judge(spansOf(aiSdk)(hidden));
  expect(findings).toMatchObject([
    { cause: "unexplained", fix: { advice: expect.stringContaining("what this log leaves out") } },
  ]);
});

describe("a call that several writers saw", () => {
  const run = RUNS["a cleared result that gets a 400"];
  const streamed = (call) => openinference(call, true);

  test.each([
    ["OpenInference and the SDK", streamed, anthropicSdk, "openinference"],
    ["Langfuse and the SDK", anthropicSdk, langfuse, "langfuse"],
    ["Langfuse and OpenInference", langfuse, streamed, "openinference"],
    ["both kinds of the AI SDK's spans", genAi, aiSdk, "ai-sdk-spans"],
  ])("counts once, on its fullest record: %s", async (_, one, other, format) => {
    const wire = await judge(run());
    const { report, grid, examination } = await judge(issued(spansOf(one)(run()) + spansOf(other)(run())));
    expect([grid, report.requests.length, report.cost.outputTokens]).toEqual([wire.grid, 4, 3000]);
    expect(new Set(examination.requests.map(({ exchange }) => exchange.logged.format))).toEqual(new Set([format]));
  });

  test("is no edit where only a poorer record of it is there", async () => {
    const pictured = new Agent({
      messages: [{ role: "user", content: [{ type: "image", source: { type: "file", file_id: "f" } }] }],
    });
    const calls = callsOf(pictured.turns(3));
    const { report } = await judge(issued(otlpLines([...calls.slice(0, 2).map(streamed), anthropicSdk(calls[2])])));
    expect([report.status, report.findings, report.conversations.length]).toEqual(["unknown", [], 1]);
  });
});

test("spans give the same verdicts in any order, however often each comes", async () => {
  const spans = callsOf(RUNS["a cleared result that gets a 400"]()).map((call) => langfuse(call));
  const { grid } = await judge(otlpLines(spans));
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray([...spans, ...spans, OTHER_SPAN], { minLength: 9 }), async (shuffled) => {
      expect((await judge(otlpLines(shuffled))).grid).toEqual(grid);
    }),
    { seed: 20261227, numRuns: 30 },
  );
});

test("other spans are counted and not kept, and the service and its environment become tags", async () => {
  const [call] = callsOf(agent());
  const whole = { scope: "ai", name: "ai.streamText", attributes: { "ai.operationId": "ai.streamText", "ai.prompt": "PRIVATE" } };
  const foreign = aiSdk({ ...call, body: { ...call.body, model: "gpt-5", system: "PRIVATE" } });
  const resource = { "service.name": "checkout", "deployment.environment.name": "production", "host.name": "PRIVATE" };
  const log = await read(JSON.stringify(otlp([OTHER_SPAN, whole, foreign, aiSdk(call)], resource)));
  expect(log.sources).toMatchObject([{ formatName: "AI SDK spans", requests: 1, passedOver: 3 }]);
  expect(log.requests[0].tags).toEqual(["checkout", "production"]);
  expect(log.exported).not.toContain("PRIVATE");
});

describe("hidden content", () => {
  const hiding = (writer, key: string, value?: string) => withAttribute(writer(callsOf(agent())[0]), key, value);
  const empty = hiding(anthropicSdk, "gen_ai.input.messages");

  test.each([
    ["OPENINFERENCE_HIDE_INPUTS", hiding(openinference, "input.value", "__REDACTED__")],
    ["recordInputs", hiding(aiSdk, "ai.prompt.messages")],
    ["recordInputs", hiding(genAi, "gen_ai.input.messages")],
    ["ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content", empty],
    ["mask function", hiding(langfuse, "langfuse.observation.input", "***")],
    ["no call to Claude", OTHER_SPAN],
  ])("is explained by name: %s", async (words, span) => {
    const log = await read(otlpLines([span, span]));
    expect([log.requests, log.problems.length]).toEqual([[], 1]);
    expect(log.messages).toContain(words);
  });

  test("is no problem in the SDK's own spans beside another writer's, and is one for another service", async () => {
    const readable = otlp([langfuse(callsOf(agent())[0])]);
    expect((await read(jsonLines([otlp([empty]), readable]))).problems).toEqual([]);
    expect((await read(jsonLines([otlp([empty], { "service.name": "billing" }), readable]))).problems).toHaveLength(1);
  });
});

test("a span of any shape costs at most itself", async () => {
  const calls = callsOf(agent());
  const good = otlp([aiSdk(calls[0])]).resourceSpans;
  const writers = [openinference, aiSdk, genAi, anthropicSdk, langfuse];
  /** Puts `odd` in place of one value, within attributes that hold JSON too. */
  const spoil = (value, steps: number[], odd) => {
    if (typeof value === "string" && /^[[{]/.test(value)) return JSON.stringify(spoil(JSON.parse(value), steps, odd));
    const keys = Object.keys(typeof value === "object" ? (value ?? {}) : {});
    if (keys.length === 0 || steps.length === 0) return odd;
    const key = keys[steps[0] % keys.length];
    return Object.assign(structuredClone(value), { [key]: spoil(value[key], steps.slice(1), odd) });
  };
  const odds = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom({ toString: 1 }, [null], `${"[".repeat(300)}`));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...writers),
      fc.array(fc.nat(), { minLength: 1, maxLength: 9 }),
      odds,
      async (writer, steps, odd) => {
        const [batch] = otlp([writer(calls[2])]).resourceSpans;
        const [span] = batch.scopeSpans[0].spans;
        const at = steps[0] % span.attributes.length;
        if (steps.length === 1) batch.scopeSpans[0].spans[0] = spoil(span, steps, odd);
        else span.attributes[at].value = spoil(span.attributes[at].value, steps, odd);
        const log = await read(JSON.stringify({ resourceSpans: [batch, ...good] }), { limits: readLimitsFromEnv({}) });
        expect(log.requests.at(-1).startedAt).toBe(calls[0].ms);
      },
    ),
    { seed: 20261227, numRuns: runCount(1500) },
  );
});
