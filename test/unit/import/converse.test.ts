import { describe, expect, test } from "vitest";
import { examine, repairRequestAt } from "@/lib/engine";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { jsonLines, read } from "@/test/support/read";

const MODEL = "global.anthropic.claude-fable-5-1";
const URL = `https://bedrock-runtime.us-east-1.amazonaws.com/model/${MODEL}/converse`;
const cachePoint = { cachePoint: { type: "default", ttl: "1h" } };
const reasoning = { reasoningContent: { reasoningText: { text: "Look first.", signature: "c2lnbmVk" } } };
const toolUse = { toolUse: { toolUseId: "call_1", name: "lookup", input: { order: 7 } } };
const usage = {
  inputTokens: 0,
  outputTokens: 10_000,
  cacheWriteInputTokens: 300_000,
  cacheDetails: [
    { ttl: "1h", inputTokens: 100_000 },
    { ttl: "5m", inputTokens: 200_000 },
  ],
};

const opening = [
  { text: "Where is my order?" },
  { image: { format: "png", source: { bytes: "aW1hZ2U=" } } },
  { document: { format: "pdf", name: "receipt", source: { bytes: "cGRm" } } },
  { document: { format: "txt", name: "terms", source: { s3Location: { uri: "s3://bucket/terms" } } } },
  { guardContent: { text: { text: "Checked." } } },
];
const first = {
  system: [{ text: "Today is Monday." }, cachePoint],
  messages: [{ role: "user", content: opening }],
  inferenceConfig: { maxTokens: 4000, stopSequences: ["END"] },
  toolConfig: {
    tools: [{ toolSpec: { name: "lookup", description: "Finds it.", inputSchema: { json: { type: "object" } } } }, cachePoint],
    toolChoice: { auto: {} },
  },
  additionalModelRequestFields: { thinking: { type: "adaptive" } },
};
const result = { toolResult: { toolUseId: "call_1", content: [{ json: { found: false } }, { text: "No." }], status: "error" } };
const second = (reply: object[], answer: object = result) => ({
  ...first,
  system: [{ text: "Today is Tuesday." }, cachePoint],
  messages: [...first.messages, { role: "assistant", content: reply }, { role: "user", content: [answer, cachePoint] }],
});
const replyOf = (content: object[]) => ({ output: { message: { role: "assistant", content } }, stopReason: "tool_use", usage });
const logOf = (more: object, body: unknown = replyOf([reasoning, toolUse])) =>
  jsonLines([{ request: { url: URL, body: { ...first, ...more } }, response: { status: 200, body } }]);

test.each([
  ["whole", undefined],
  ["streamed", [{ messageStart: { role: "assistant" } }, { messageStop: { stopReason: "end_turn" } }, { metadata: { usage } }]],
])("effort and cache lifetimes count in a %s reply, and after an export", async (_, reply) => {
  const log = await read(logOf({ outputConfig: { effort: "max" } }, reply));
  const again = await read(log.exported);
  for (const { report } of [log, again]) {
    expect(report.requests[0].effort).toBe("max");
    // An hour's writes at $20, five minutes' at $12.50 and output at $50 a million.
    expect(report.cost.billedUsd).toBeCloseTo(2 + 2.5 + 0.5, 7);
  }
  expect(again.keys).toEqual(log.keys);
});

const findingsOf = async (...calls: [body: object, response: object][]) =>
  (await read(jsonLines(calls.map(([body, response]) => ({ request: { url: URL, body }, response }))))).report.findings;
const answered = (body: unknown) => ({ status: 200, body });
const followUp = (reply: object[]) => ({ ...second(reply, { text: "And the other one?" }), system: first.system });

test("a streamed reply equals its replay with the citations, and not without them", async () => {
  const citations = [0, 1].map((documentIndex) => ({
    title: "receipt",
    location: { documentPage: { documentIndex, start: 1, end: 2 } },
  }));
  const delta = (contentBlockIndex: number, delta: object) => ({ contentBlockDelta: { contentBlockIndex, delta } });
  const stream = [
    { messageStart: { role: "assistant" } },
    delta(0, { reasoningContent: { text: "Look first." } }),
    delta(0, { reasoningContent: { signature: "c2lnbmVk" } }),
    delta(1, { citation: citations[0] }),
    delta(1, { text: "It shipped " }),
    delta(1, { text: "on Friday." }),
    delta(1, { citation: citations[1] }),
    { messageStop: { stopReason: "end_turn" } },
  ];
  const causesAfter = async (block: object) =>
    (await findingsOf([first, answered(stream)], [followUp([reasoning, block]), answered(replyOf([{ text: "Soon." }]))])).map(
      ({ cause }) => cause,
    );
  const text = { text: "It shipped on Friday." };
  expect(await causesAfter({ citationsContent: { content: [text], citations } })).toEqual([]);
  expect(await causesAfter(text)).toEqual(["reply_reshaped"]);
});

test.each([
  [{ caller: "Ann" }, { caller: "Bob" }, ["tool_result_changed"]],
  [{ refund: null }, {}, ["tool_result_changed"]],
  [{ caller: "Ann", refund: null }, { caller: "Ann", refund: null }, []],
])("a json result of %j that comes back as %j is compared as the tool's own data", async (sent, resent, causes) => {
  const withResult = (json: object) => ({
    ...second([reasoning, toolUse], { toolResult: { toolUseId: "call_1", content: [{ json }] } }),
    system: first.system,
  });
  const reply = [{ reasoningContent: { reasoningText: { text: "", signature: "c2Vjb25k" } } }, { text: "Found." }];
  const third = withResult(resent);
  third.messages.push({ role: "assistant", content: reply }, { role: "user", content: [{ text: "Thanks." }] });
  const findings = await findingsOf(
    [first, answered(replyOf([reasoning, toolUse]))],
    [withResult(sent), answered(replyOf(reply))],
    [third, answered(replyOf([{ text: "Welcome." }]))],
  );
  expect(findings.map(({ cause }) => cause)).toEqual(causes);
});

test("a cachePoint after reasoning is the break behind its 400", async () => {
  const reply = [{ text: "It shipped on Friday." }, reasoning];
  const refusal = { status: 400, body: { message: "Cache point cannot be inserted after reasoning block." } };
  expect(await findingsOf([first, answered(replyOf(reply))], [followUp([...reply, cachePoint]), refusal])).toMatchObject([
    {
      cause: "cache_marker_on_thinking",
      severity: "break",
      path: "messages.1.content.1",
      fix: { advice: expect.stringContaining("cachePoint before") },
    },
  ]);
});

test.each([
  ["system_changed", { system: [{ text: "Today is Tuesday." }] }],
  [
    "tools_changed",
    { toolConfig: { tools: [...first.toolConfig.tools, { toolSpec: { name: "refund", inputSchema: { json: {} } } }] } },
  ],
  ["effort_changed", { outputConfig: { effort: "low" } }],
])("the fix for %s uses no system-role message", async (cause, change) => {
  const reply = [reasoning, { text: "It shipped on Friday." }];
  const findings = await findingsOf(
    [first, answered(replyOf(reply))],
    [{ ...followUp(reply), ...change }, answered(replyOf([{ text: "Soon." }]))],
  );
  const { fix } = findings.find((finding) => finding.cause === cause);
  expect(fix.steps.filter((step) => step.do === "append")).toEqual([]);
  expect(fix.advice).not.toMatch(/this model/i);
});

test("keys are those of earlier releases, on which stored data depends", async () => {
  for (const settings of [{ guardrailConfig: { guardrailIdentifier: "g" } }, { outputConfig: { effort: "max" } }])
    expect((await read(logOf(settings))).keys).toEqual(["hkGufARaq8wbTtKvq5sYfE"]);
});

describe("a repaired request is Converse again", () => {
  async function repaired(text: string) {
    const log = await read(text);
    const { body, cautions } = repairRequestAt(examine(log, { models }), log.requests.length - 1);
    expect(cautions).toEqual([expect.stringContaining("guardrailConfig")]);
    return JSON.parse(body);
  }
  const invocation = (inputBodyJson, outputBodyJson) => ({
    schemaType: "ModelInvocationLog",
    modelId: MODEL,
    input: { inputBodyJson },
    output: { outputBodyJson },
  });
  const sent = (body, reply) => ({ request: { url: URL, body }, response: reply && { status: 200, body: reply } });

  test.each([
    ["its URL", sent],
    ["an invocation log", invocation],
    ["a bare body", (request, response) => ({ request, response })],
  ])("known by %s, and after an export", async (_, recordOf) => {
    const text = jsonLines([recordOf(first, replyOf([reasoning, toolUse])), recordOf(second([reasoning, toolUse]), undefined)]);
    expect(await repaired(text)).toEqual(second([toolUse]));
    expect(await repaired((await read(text)).exported)).toEqual(second([toolUse]));
  });

  test.each([
    { outputConfig: { effort: "max" } },
    { outputConfig: { effort: "max" }, additionalModelRequestFields: { output_config: { task_budget: { total: 9000 } } } },
    { additionalModelRequestFields: { output_config: { effort: "max" }, top_k: 5 } },
    {
      toolConfig: undefined,
      additionalModelRequestFields: { tools: [{ type: "bash_20250124", name: "bash" }], tool_choice: { type: "none" } },
    },
  ])("with each setting where it was: %j", async (settings) => {
    expect(await repaired(logOf(settings))).toEqual({ ...first, ...settings });
  });

  test("with roles that still alternate", async () => {
    const next = { text: "Go on." };
    const { messages } = await repaired(
      logOf({}, replyOf([reasoning])) + jsonLines([sent(second([reasoning], next), undefined)]),
    );
    expect(messages).toEqual([{ role: "user", content: [...opening, next, cachePoint] }]);
  });
});
