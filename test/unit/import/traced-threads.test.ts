import { describe, expect, test } from "vitest";
import { groupRequests, LogParts } from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { ADAPTIVE, Agent, changeDate, text } from "@/test/support/conversation";
import { jsonLines, read } from "@/test/support/read";
import { anthropicSdk, type Call, callsOf, langsmithRun, openinference, otlpLines } from "@/test/support/traces";
import { writeLangfuse } from "@/test/support/writers/langfuse";
import { writeLangsmith } from "@/test/support/writers/langsmith";
import { writeOpeninference } from "@/test/support/writers/openinference";

const start = (body = {}) => new Agent({ thinking: ADAPTIVE, ...body });

/** The agent's calls in a thread. Those in `creates` send the whole conversation, as after a thread has expired. */
function inThread(agent: Agent, creates = [0]): Call[] {
  const calls = callsOf(agent);
  return calls.map((call, index) => {
    if (creates.includes(index)) return { ...call, body: { ...call.body, thread: { type: "create" } } };
    const { system, tools, messages, ...settings } = call.body;
    const { body, reply } = calls[index - 1];
    const thread = { type: "continue", previous_message_id: reply.id };
    return { ...call, body: { ...settings, thread, messages: messages.slice(body.messages.length + 1) } };
  });
}

function sdkSpan(call: Call, keptParts = Infinity) {
  const span = anthropicSdk(call, keptParts);
  span.attributes["anthropic.beta"] = [BETAS.threads];
  if (!call.body.system) span.attributes["gen_ai.system_instructions"] = undefined;
  return span;
}

const writeSdk = (calls: Call[]) => otlpLines(calls.map((call) => sdkSpan(call)));

const WRITERS = {
  "the SDK's own spans": writeSdk,
  OpenInference: (calls) => otlpLines(calls.map((call) => openinference(call))),
  "OpenInference, streamed": (calls) => otlpLines(calls.map((call) => openinference(call, true))),
  "OpenInference in Python": writeOpeninference({ objects: true }),
  "LangSmith in Python": writeLangsmith,
  Langfuse: writeLangfuse(),
};

function work(agent: Agent, turns: number) {
  for (let made = 0; made < turns; made++) {
    const say = () => text(`Step ${agent.log.nextId("step")}.`);
    agent.turn({ content: [agent.thinking(), say(), agent.thinking(), say(), agent.call(), agent.call()] });
  }
  return agent;
}

describe.each(Object.entries(WRITERS))("a thread in %s", (_, write) => {
  test.each([[[0]], [[0, 3]]])("is one conversation without findings, created at %j", async (creates) => {
    const { problems, report } = await read(write(inThread(work(start(), 6), creates)));
    expect([problems, report.findings, report.conversations.length]).toEqual([[], [], 1]);
  });

  test("has its edit named where the thread is created anew", async () => {
    const agent = work(work(start(), 3).edit(changeDate), 3);
    expect((await read(write(inThread(agent, [0, 3])))).causes).toEqual(["system_changed"]);
  });

  test("is unknown without its first request", async () => {
    const { report } = await read(write(inThread(work(start(), 4)).slice(1)));
    expect([report.status, report.findings]).toEqual(["unknown", []]);
  });
});

describe("the SDK's own spans", () => {
  test("say how to do without the thread", async () => {
    const { report } = await read(writeSdk(inThread(work(start(), 3))));
    expect(report.doubts).toMatchObject([{ reason: "content_not_logged", message: expect.stringContaining("`thread: false`") }]);
  });

  test("keep two interleaved threads apart", async () => {
    const first = work(start(), 3);
    const second = work(new Agent({ thinking: ADAPTIVE, system: "You are a poet." }, first.log), 3);
    const [a, b] = [0, 3].map((from) => inThread(second, [0, 3]).slice(from, from + 3));
    const calls = a.flatMap((call, index) => [call, { ...b[index], ms: call.ms + 1 }]);
    const { report } = await read(writeSdk(calls.reverse()));
    expect([report.findings, report.conversations.length]).toEqual([[], 2]);
  });

  test("take a continuation that is only a question for no edit", async () => {
    const agent = work(start(), 2);
    agent.turn({ content: [agent.thinking(), text("It is fixed.")] });
    const { report } = await read(writeSdk(inThread(work(agent, 4), [0, 5])));
    expect([report.status, report.findings]).toEqual(["unknown", []]);
  });

  test("name an edited result of an agent that has no system prompt", async () => {
    const agent = work(start({ system: undefined }), 3).edit((body) => (body.messages[2].content[0].content = "[cleared]"));
    expect((await read(writeSdk(inThread(work(agent, 1), [0, 3])))).causes).toEqual(["tool_result_changed"]);
  });

  test("do not take a first request whose system prompt was cut for one that had none", async () => {
    const spans = inThread(work(start(), 5), [0, 3]).map((call, index) => sdkSpan(call, index === 0 ? 1 : Infinity));
    expect((await read(otlpLines(spans))).report.findings).toEqual([]);
  });

  test("share a link key and a group with their parent, so that batches and parts of a log join", async () => {
    const agent = start();
    const search = { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} };
    agent.turn({ content: [agent.thinking(), search, agent.call(), agent.call()] });
    agent.messages[2].content.reverse();
    const calls = inThread(agent.turn());
    const [parentKeys, childKeys] = await Promise.all(
      calls.map(async (call) => {
        const log = await read(writeSdk([call]));
        return groupRequests(log, BUILT_IN_MODELS).storedKeys(log.requests[0]);
      }),
    );
    expect(childKeys.some((key) => parentKeys.includes(key))).toBe(true);
    const finest = { models: BUILT_IN_MODELS, limits: readLimitsFromEnv({}), sizes: { whole: 0, part: 1 } };
    expect(new LogParts(await read(writeSdk(calls)), finest).count).toBe(1);
  });
});

test("LangSmith's continuation can open with a system-role message", async () => {
  const calls = inThread(work(start(), 2));
  const run = langsmithRun(calls[1]);
  run.inputs.messages[0].content = "Be brief.";
  const log = await read(jsonLines([langsmithRun(calls[0]), run]));
  expect(log.requests[1].system).toBeNull();
});
