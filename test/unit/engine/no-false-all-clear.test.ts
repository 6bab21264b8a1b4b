import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { ADAPTIVE, type Agent, bound, dropped, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { jsonLines, read } from "@/test/support/read";
import { IS_THOROUGH } from "@/test/support/thoroughness";
import {
  aiSdk,
  anthropicSdk,
  callsOf,
  devtools,
  genAi,
  langfuse,
  langfuseRow,
  langsmithRun,
  openinference,
  otlpLines,
} from "@/test/support/traces";
import { WRITERS } from "@/test/support/writers";

/** No broken log becomes healthy by what can happen to a log, and no healthy log stops being so through noise. */

const SETTINGS = { seed: 20261229, numRuns: IS_THOROUGH ? 150 : 15 };
/** For a property that runs once for each of some forty writers. */
const PER_WRITER = { ...SETTINGS, numRuns: IS_THOROUGH ? 30 : 5 };
const FIRST = "messages.1.content.0";

const statusOf = async (files) => (await read(files)).report.status;
const calm = steps(APPENDS);
const healthyAgent = (script) => play(script, { thinking: ADAPTIVE }).turns(2);

/** Breaks that only the API's answer shows. */
const ANSWERS = {
  "a gateway's edit": (agent: Agent) => agent.turn({ input_transformations: [dropped(FIRST)] }),
  "a 400 over a block": (agent: Agent) => agent.fail(bound(FIRST)),
  "a 400 over a shape": (agent: Agent) => agent.fail("messages.2: `tool_use` ids were found without `tool_result` blocks"),
};
const BREAKS = {
  ...ANSWERS,
  ...Object.fromEntries(
    Object.entries(EDITS).map(([name, edit]) => [
      name,
      (agent, n) => {
        edit(agent, n);
        agent.turn();
      },
    ]),
  ),
};

/** A healthy run whose last request breaks it: the hardest case, since losing that one line leaves a healthy log. */
const breaking = (breaks = BREAKS) =>
  fc.tuple(calm, fc.constantFrom(...Object.keys(breaks)), fc.nat(100)).map(([script, name, n]) => {
    const agent = healthyAgent(script).turns(2);
    const before = String(agent.log);
    breaks[name](agent, n);
    return { name, agent, before, log: String(agent.log) };
  });

function forBroken<Harm>(
  harm: fc.Arbitrary<Harm>,
  statusAfter: (run, harm: Harm) => Promise<string>,
  breaks = BREAKS,
  settings = SETTINGS,
) {
  const property = fc.asyncProperty(breaking(breaks), harm, async (run, own) => {
    fc.pre((await statusOf(run.log)) === "broken");
    expect(await statusAfter(run, own), run.name).not.toBe("healthy");
  });
  return fc.assert(property, settings);
}

/** A place inside the breaking line, not at its ends. */
const within = ({ before, log }, share: number) => before.length + 1 + Math.floor(share * (log.length - before.length - 3));
const share = fc.double({ min: 0, max: 1, noNaN: true });
const evenShare = fc.oneof(
  fc.nat(10_000).map((n) => n / 10_000),
  share,
);

test("cut anywhere in its breaking line", () => forBroken(evenShare, (run, at) => statusOf(run.log.slice(0, within(run, at)))));

test("cut after compression", () =>
  forBroken(evenShare, (run, at) => {
    const packed = gzipSync(run.log);
    return statusOf(packed.subarray(0, Math.floor(at * (packed.length - 1))));
  }));

test("with the start of its breaking line lost", () =>
  forBroken(fc.nat(9500), (run, at) => statusOf(run.before + run.log.slice(within(run, at / 10_000)))));

test("with its breaking line garbled", () =>
  forBroken(fc.tuple(evenShare, fc.constantFrom("\0\0\0\0", "\n", '"', "\\x", "\u0001")), (run, [at, junk]) =>
    statusOf(run.log.slice(0, within(run, at)) + junk + run.log.slice(within(run, at))),
  ));

test("with its breaking line in a damaged file beside the rest", () =>
  forBroken(fc.nat(), (run, at) => {
    const packed = gzipSync(run.log.slice(run.before.length));
    packed[at % packed.length] ^= 0x20;
    return statusOf({ "a.jsonl": run.before, "b.jsonl.gz": packed });
  }));

test("under any target", () =>
  forBroken(
    fc.constantFrom(...BUILT_IN_MODELS.rules.keys()),
    async (run, target) => (await judge(run.log, target)).report.status,
  ));

const spans = (write) => (calls) => otlpLines(calls.map((call) => write(call)));
const TRACERS = {
  openinference: spans(openinference),
  aiSdk: spans(aiSdk),
  genAi: spans(genAi),
  anthropicSdk: spans(anthropicSdk),
  langfuse: spans(langfuse),
  langfuseRows: (calls) => jsonLines(calls.map(langfuseRow)),
  langsmith: (calls) => jsonLines(calls.map((call) => langsmithRun(call))),
  middleware: (calls) => JSON.stringify(devtools(calls, "middleware")),
  telemetry: (calls) => JSON.stringify(devtools(calls, "telemetry")),
  ...Object.fromEntries(WRITERS.map(({ format, shape, write }) => [`${format}, ${shape}`, write])),
};

// Tracers keep no `input_transformations`, so an edit made behind the client leaves nothing in a trace.
const { "a gateway's edit": _, ...SEEN_BY_TRACERS } = BREAKS;

test.each(Object.keys(TRACERS))("passed through the tracer %s", (name) =>
  forBroken(fc.constant(TRACERS[name]), (run, write) => statusOf(write(callsOf(run.agent))), SEEN_BY_TRACERS, PER_WRITER),
);

// Langfuse's Python handler drops `defer_loading`, and only a tool search shows that a tool may be deferred. This agent has none.
const { defer, ...APPENDS_OF_LOADED_TOOLS } = APPENDS;

test.each(WRITERS)("a healthy run does no harm as $format logs it, in $shape", ({ format, write }) =>
  fc.assert(
    fc.asyncProperty(format === "langfuse" ? steps(APPENDS_OF_LOADED_TOOLS) : calm, async (script) => {
      const agent = healthyAgent(script);
      fc.pre((await statusOf(String(agent.log))) === "healthy");
      expect((await read(write(callsOf(agent)))).causes).toEqual([]);
    }),
    PER_WRITER,
  ),
);

test("passed through an export, whole or cut before", () =>
  forBroken(fc.option(evenShare), async (run, at) =>
    statusOf((await read(at === null ? run.log : run.log.slice(0, within(run, at)))).exported),
  ));

const REWRITES = {
  "thinking as text": (block) => (block.type === "thinking" ? text(`<think>${block.thinking}</think>`) : block),
  "thinking and ids gone": (block) =>
    block.type === "thinking" ? [] : block.type === "tool_use" ? { ...block, id: `call_${block.id}` } : block,
  "all in words": (block) => text(`The model sent: ${block.text ?? block.name ?? "a thought"}`),
  "nothing left": () => text("(answered)"),
};

test("with the replies in its breaking request rewritten", () =>
  forBroken(fc.constantFrom(...Object.keys(REWRITES)), (run, name) => {
    const records = structuredClone(run.agent.log.records);
    for (const message of records.at(-1).request.body.messages)
      if (message.role === "assistant") message.content = message.content.flatMap(REWRITES[name]);
    return statusOf(jsonLines(records));
  }));

const failure = (status: number, message: string) => (record) => [
  { ...record, response: { status, body: { type: "error", error: { message } } } },
];
const NOISE = {
  "a log line": () => "2026-10-05 09:00:01 INFO calling the model {attempt: 1}",
  "a dict": () => "{'event': 'step', 'n': 3}",
  "a structured log line": () => JSON.stringify({ level: "info", model: "claude-fable-5-1", msg: "calling" }),
  "another vendor": () =>
    JSON.stringify({
      request: {
        url: "https://api.openai.com/v1/chat/completions",
        body: { model: "gpt-5", messages: [{ role: "user", content: "Hi" }] },
      },
    }),
  "a blank line": () => "",
  "a rate limit": (record) => jsonLines(failure(429, "Rate limited")(record)),
  "an overload": (record) => jsonLines(failure(529, "Overloaded")(record)),
  "no credit": (record) => jsonLines(failure(400, "Your credit balance is too low")(record)),
  "an abort": (record) =>
    jsonLines([{ ...record, timestamp: new Date(Date.parse(record.timestamp) - 1000), response: undefined }]),
};

test("a healthy log stays healthy through noise", () =>
  fc.assert(
    fc.asyncProperty(
      calm,
      fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Object.keys(NOISE))), { minLength: 1, maxLength: 6 }),
      async (script, noise) => {
        const { records } = healthyAgent(script).log;
        fc.pre((await statusOf(jsonLines(records))) === "healthy");
        const lines = records.flatMap((record, index) => [
          ...noise.flatMap(([at, name]) => (at % records.length === index ? NOISE[name](record) : [])),
          JSON.stringify(record),
        ]);
        const { report } = await read({
          "log.jsonl": lines.join("\n"),
          "README.md": 'Send `{"messages": [` and so on.\n{ "role": ...',
        });
        expect([report.status, report.doubts]).toEqual(["healthy", []]);
      },
    ),
    SETTINGS,
  ));
