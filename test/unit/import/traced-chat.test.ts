import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, bound, changeDate, text } from "@/test/support/conversation";
import { jsonLines, read } from "@/test/support/read";
import { type Call, callsOf, pythonOtlpLines, systemText } from "@/test/support/traces";
import { openinferenceInPython } from "@/test/support/writers/openinference";

/** Tracers of OpenAI's client and of LiteLLM, when the model behind them is Claude. */

const json = JSON.stringify;
const ofType = (content, type: string) => content.filter((block) => block.type === type);

const toAssistantMessage = (content) => ({
  role: "assistant",
  content: ofType(content, "text")[0]?.text ?? null,
  thinking_blocks: ofType(content, "thinking"),
  tool_calls: ofType(content, "tool_use").map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: json(input) },
  })),
});
const toOtherMessage = (block) =>
  block.type === "text"
    ? { role: "user", content: block.text }
    : { role: "tool", tool_call_id: block.tool_use_id, content: block.content };

function toChat({ body, reply }: Call) {
  const history = body.messages.flatMap(({ role, content }) =>
    role === "assistant" ? toAssistantMessage(content) : content.map(toOtherMessage),
  );
  const message = reply ? toAssistantMessage(reply.content) : undefined;
  return {
    model: body.model,
    messages: [{ role: "system", content: systemText(body) }, ...history],
    tools: body.tools.map(({ input_schema, ...tool }) => ({ type: "function", function: { ...tool, parameters: input_schema } })),
    message,
    completion: message && { model: body.model, choices: [{ message }] },
  };
}

const USAGE = { prompt_tokens: 100, completion_tokens: 1000 };
const spans = (write) => (calls: Call[]) => pythonOtlpLines(calls.map((call) => ({ call, ...write(toChat(call), call) })));
const rows = (write) => (calls: Call[]) => jsonLines(calls.map((call) => write(toChat(call), call)));

const WRITERS = {
  "OpenInference for OpenAI": spans(({ model, messages, tools, completion }) => ({
    scope: "openinference.instrumentation.openai",
    name: "ChatCompletion",
    attributes: {
      "openinference.span.kind": "LLM",
      "llm.system": "openai",
      "llm.model_name": model,
      "input.value": json({ model, messages, tools }),
      "output.value": json(completion && { ...completion, usage: USAGE }),
    },
  })),
  "OpenInference for LiteLLM": spans(({ model, messages, tools, message }, call) => ({
    scope: "openinference.instrumentation.litellm",
    name: "completion",
    attributes: {
      ...openinferenceInPython(call).attributes,
      "llm.provider": undefined,
      "llm.invocation_parameters": json({ model, tools, aws_secret_access_key: "hunter2hunter2" }),
      "input.value": json({ messages }),
      "output.value": message?.content,
      "llm.output_messages.0.message.tool_calls.0.tool_call.id": message?.tool_calls[0].id,
      "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": message?.tool_calls[0].function.name,
      "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": message?.tool_calls[0].function.arguments,
    },
  })),
  "LangSmith's wrap_openai": rows(({ model, messages, tools, completion }, { time, error }) => ({
    run_type: "llm",
    start_time: time,
    extra: { metadata: { ls_provider: "openai" } },
    inputs: { model, messages, tools },
    outputs: completion && { ...completion, usage_metadata: { input_tokens: 100, output_tokens: 1000 } },
    error,
  })),
  "Langfuse's OpenAI client": spans(({ model, messages, tools, message }, { error }) => ({
    scope: "langfuse-sdk",
    name: "OpenAI-generation",
    attributes: {
      "langfuse.observation.type": "generation",
      "langfuse.observation.model.name": model,
      "langfuse.observation.input": json({ tools, messages }),
      "langfuse.observation.output": json(message && { ...message, thinking_blocks: undefined }),
      "langfuse.observation.usage_details": json(message && USAGE),
      "langfuse.observation.status_message": error,
    },
  })),
  "Langfuse's rows of that client": rows(({ model, messages, tools, message }, { time, error }) => ({
    type: "GENERATION",
    name: "answer",
    startTime: time,
    model,
    modelParameters: { frequency_penalty: 0 },
    input: { tools, messages },
    output: message && { ...message, thinking_blocks: undefined },
    usageDetails: { input: 100, output: 1000 },
    ...(error && { level: "ERROR", statusMessage: error }),
  })),
};

function work(turns: number, body = {}, thinks = true) {
  const agent = new Agent({ thinking: ADAPTIVE, ...body });
  for (let made = 0; made < turns; made++)
    agent.turn({ content: [...(thinks ? [agent.thinking()] : []), text(`Step ${made}.`), agent.call()] });
  return agent;
}

describe.each(Object.entries(WRITERS))("%s", (_, write) => {
  test("is read in the chat shape, with its usage, and is never healthy", async () => {
    const { problems, requests, report, exported } = await read(write(callsOf(work(3))));
    expect(requests.map(({ format }) => format)).toEqual(Array(3).fill("chat-shape"));
    expect([problems, report.status, report.findings, report.cost.outputTokens]).toEqual([[], "unknown", [], 3000]);
    expect(exported).not.toContain("hunter2");
  });

  test("names an edit, whatever the gateway calls the model", async () => {
    const agent = work(3, { model: "smart" }).edit(changeDate).fail(bound("messages.1.content.0"));
    expect((await read(write(callsOf(agent)))).causes).toEqual(["system_changed"]);
  });

  test("keeps no call to another vendor", async () => {
    const { requests, gaps } = await read(write(callsOf(work(2, { model: "gpt-5" }, false))));
    expect([requests, gaps]).toEqual([[], []]);
  });
});

test("OpenInference's span of LiteLLM's Messages route has its settings apart from its messages", async () => {
  const traced = callsOf(work(3)).map((call) => {
    const { messages, system, ...settings } = call.body;
    const span = { ...openinferenceInPython(call), scope: "openinference.instrumentation.litellm" };
    span.attributes["input.value"] = json({ messages, system });
    span.attributes["llm.invocation_parameters"] = json({ ...settings, vertex_credentials: "hunter2hunter2" });
    return span;
  });
  const { report, exported } = await read(pythonOtlpLines(traced));
  expect(report.status).toBe("healthy");
  expect(exported).not.toContain("hunter2");
});
