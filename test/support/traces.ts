// biome-ignore-all lint/suspicious/noExplicitAny: these writers reshape any request, as the real ones do.
import { jsonLines } from "./read";

/** Synthetic calls as each tracer writes them. `test/package/traces.test.ts` runs the real instrumentations. */

export interface Call {
  n: number;
  time: string;
  ms: number;
  body: any;
  /** Null for a call that failed, with `error` as the API's words. */
  reply: any;
  error?: string;
}

export const callsOf = ({ log }): Call[] =>
  log.records.map(({ timestamp, request, response }, n) => ({
    n,
    time: timestamp,
    ms: Date.parse(timestamp),
    body: request.body,
    reply: response.status === 200 ? response.body : null,
    error: response.body.error?.message,
  }));

const json = JSON.stringify;
export const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
export const systemText = ({ system }) =>
  blocksOf(system)
    .map(({ text }) => text)
    .join("\n");

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "number") return { intValue: String(value) };
  return typeof value === "boolean" ? { boolValue: value } : { stringValue: value };
}

const pairsOf = (attributes: object) =>
  Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : { key, value: anyValue(value) }));

export interface TestSpan {
  scope: string;
  name: string;
  call?: Call;
  attributes: Record<string, unknown>;
  dropped?: number;
  events?: { name: string; attributes: Record<string, unknown> }[];
  droppedEvents?: number;
  /** The Anthropic SDK logs no error's words. */
  wordless?: boolean;
}

export function otlp(spans: TestSpan[], resource: object = { "service.name": "checkout" }) {
  const scopeSpans = spans.map(({ scope, name, call, attributes, dropped, events, droppedEvents, wordless }) => ({
    scope: { name: scope },
    spans: [
      {
        name,
        startTimeUnixNano: `${call?.ms ?? 1}000000`,
        attributes: pairsOf(attributes),
        droppedAttributesCount: dropped,
        events: events?.map((event) => ({ name: event.name, attributes: pairsOf(event.attributes) })),
        droppedEventsCount: droppedEvents,
        status: call?.error ? { code: 2, message: wordless ? undefined : call.error } : {},
      },
    ],
  }));
  return { resourceSpans: [{ resource: { attributes: pairsOf(resource) }, scopeSpans }] };
}

/** As the collector's file exporter writes them: a batch a line. */
export const otlpLines = (spans: TestSpan[]) => jsonLines(spans.map((span) => otlp([span])));

export const PYTHON_RESOURCE = { "service.name": "checkout", "telemetry.sdk.language": "python" };
export const pythonOtlpLines = (spans: TestSpan[]) => jsonLines(spans.map((span) => otlp([span], PYTHON_RESOURCE)));

/** With no `value`, the span lacks that attribute. */
export function withAttribute(span: TestSpan, key: string, value?: string): TestSpan {
  return { ...span, attributes: { ...span.attributes, [key]: value } };
}

export const OTHER_SPAN: TestSpan = { scope: "http", name: "GET /cart", attributes: { "http.route": "/cart" } };

export function openinference(call: Call, streamed = false): TestSpan {
  const { messages, ...settings } = call.body;
  const at = (index: number, name: string) => `llm.output_messages.0.message.contents.${index}.${name}`;
  const blocks = (call.reply?.content ?? []).flatMap((block, index) => [
    [at(index, "message_content.type"), block.type === "thinking" ? "reasoning" : block.type],
    [at(index, "message_content.text"), block.text ?? block.thinking],
    [at(index, "message_content.signature"), block.signature],
    [at(index, "tool_call.id"), block.id],
    [at(index, "tool_call.function.name"), block.name],
    [at(index, "tool_call.function.arguments"), json(block.input)],
  ]);
  const attributes = {
    "openinference.span.kind": "LLM",
    "llm.model_name": call.body.model,
    "input.value": json(call.body),
    "llm.invocation_parameters": json(settings),
    "output.value": call.reply && !streamed ? json(call.reply) : undefined,
    ...Object.fromEntries(blocks),
    "llm.token_count.prompt": call.reply?.usage.input_tokens,
    "llm.token_count.completion": call.reply?.usage.output_tokens,
  };
  return { scope: "@arizeai/openinference-instrumentation-anthropic", name: "Anthropic Messages", call, attributes };
}

const aiPart = (block) =>
  ({
    text: block,
    thinking: { type: "reasoning", text: block.thinking, providerOptions: { anthropic: { signature: block.signature } } },
    tool_use: { type: "tool-call", toolCallId: block.id, toolName: block.name, input: block.input },
    tool_result: { type: "tool-result", toolCallId: block.tool_use_id, output: { type: "text", value: block.content } },
  })[block.type];
export const roleOf = ({ role, content }) => (blocksOf(content)[0]?.type === "tool_result" ? "tool" : role);
const NEVER_SENT = { type: "custom", kind: "anthropic.message_start" };
const aiPrompt = (body) => [
  { role: "system", content: systemText(body) },
  ...body.messages.map((message) => ({
    role: roleOf(message),
    content: [...(message.role === "assistant" ? [NEVER_SENT] : []), ...blocksOf(message.content).map(aiPart)],
  })),
];
const aiTools = ({ tools }) =>
  tools?.map(({ input_schema, ...tool }) => ({ type: "function", ...tool, inputSchema: input_schema }));

export function aiSdk(call: Call): TestSpan {
  const { body, reply } = call;
  const ofType = (type: string) => reply.content.filter((block) => block.type === type);
  const attributes = {
    "ai.operationId": "ai.streamText.doStream",
    "ai.model.id": body.model,
    "ai.prompt.messages": json(aiPrompt(body)),
    "ai.prompt.tools": aiTools(body)?.map((tool) => json(tool)),
    ...(reply && {
      "ai.response.id": reply.id,
      "ai.response.text": ofType("text")
        .map(({ text }) => text)
        .join(""),
      "ai.response.reasoning": ofType("thinking")
        .map(({ thinking }) => thinking)
        .join(""),
      "ai.response.toolCalls": json(ofType("tool_use").map(aiPart)),
      "ai.response.providerMetadata": json({
        anthropic: { usage: reply.usage, inputTransformations: reply.input_transformations },
      }),
    }),
  };
  return { scope: "ai", name: "ai.streamText.doStream", call, attributes };
}

const genAiPart = (block) =>
  ({
    text: { type: "text", content: block.text },
    thinking: { type: "reasoning", content: block.thinking },
    tool_use: { type: "tool_call", id: block.id, name: block.name, arguments: block.input },
    tool_result: { type: "tool_call_response", id: block.tool_use_id, response: block.content },
  })[block.type] ?? { type: `anthropic_${block.type}` };
export const partsOf = (content) => blocksOf(content).map(genAiPart);

function genAiAttributes({ body, reply }: Call, messages: object[], system = partsOf(body.system)) {
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": body.model,
    "gen_ai.system_instructions": json(system),
    "gen_ai.input.messages": json(messages),
    "gen_ai.output.messages": reply ? json([{ role: "assistant", parts: partsOf(reply.content) }]) : undefined,
    "gen_ai.response.id": reply?.id,
    "gen_ai.usage.input_tokens": reply?.usage.input_tokens,
    "gen_ai.usage.output_tokens": reply?.usage.output_tokens,
  };
}

export function genAi(call: Call): TestSpan {
  const messages = call.body.messages.map((message) => ({
    role: roleOf(message),
    parts: [...(message.role === "assistant" ? [NEVER_SENT] : []), ...partsOf(message.content)],
  }));
  const attributes = { ...genAiAttributes(call, messages), "gen_ai.tool.definitions": json(aiTools(call.body)) };
  return { scope: "gen_ai", name: `chat ${call.body.model}`, call, attributes };
}

/** With `keptParts`, only so many of the request's last parts fit the SDK's limit. */
export function anthropicSdk(call: Call, keptParts = Infinity): TestSpan {
  const lists = [partsOf(call.body.system), ...call.body.messages.map(({ content }) => partsOf(content))];
  const excess = lists.flat().length - keptParts;
  for (let left = excess, at = 0; left > 0; at++) left -= lists[at].splice(0, left).length;
  const messages = call.body.messages.map(({ role }, index) => ({ role, parts: lists[index + 1] }));
  const attributes = {
    ...genAiAttributes(call, messages, lists[0]),
    "anthropic.content.truncated": excess > 0 || undefined,
    "anthropic.message.stop_reason": call.reply ? "tool_use" : undefined,
    "http.response.status_code": call.reply ? 200 : 400,
  };
  return { scope: "com.anthropic.sdk.typescript", name: "anthropic.messages.create", call, attributes, wordless: true };
}

/** As streamed: blocks have an index, and a call's input is text. */
const chainMessage = (content) => ({
  role: "assistant",
  content: content.map((block, index) => ({ index, ...block, ...(block.input && { input: json(block.input) }) })),
});

function langfuseFields({ body, reply, error }: Call) {
  const messages = body.messages.flatMap((message) => {
    if (roleOf(message) === "tool") return message.content.map(({ content }) => ({ content, additional_kwargs: {} }));
    return message.role === "assistant" ? chainMessage(message.content) : message;
  });
  return {
    input: { messages: [{ role: "system", content: systemText(body) }, ...messages], tools: body.tools },
    output: reply ? chainMessage(reply.content) : undefined,
    usage: reply ? { input: reply.usage.input_tokens, output: reply.usage.output_tokens } : undefined,
    level: error && "ERROR",
    statusMessage: error && `BadRequestError: 400 ${error}`,
  };
}

export function langfuse(call: Call): TestSpan {
  const { input, output, usage, level, statusMessage } = langfuseFields(call);
  const own = { type: "generation", "model.name": call.body.model, "metadata.ls_provider": "anthropic", level };
  const fields = { ...own, input: json(input), output: json(output), usage_details: json(usage), status_message: statusMessage };
  const attributes = Object.fromEntries(Object.entries(fields).map(([key, value]) => [`langfuse.observation.${key}`, value]));
  return { scope: "langfuse-sdk", name: "ChatAnthropic", call: { ...call, error: undefined }, attributes };
}

export function langfuseRow(call: Call) {
  const { usage, ...fields } = langfuseFields(call);
  const facts = { type: "GENERATION", traceId: "t1", startTime: call.time, model: call.body.model };
  return { ...facts, metadata: { ls_provider: "anthropic" }, usageDetails: usage, ...fields };
}

export function langsmithRun({ time, body: { system, ...body }, reply, error }: Call, streamed = false) {
  const { type, usage, content = [], ...fields } = reply ?? {};
  const inputs = { ...body, messages: [{ role: "system", content: systemText({ system }) }, ...body.messages] };
  const blocks = content.map((block) => (streamed && block.signature ? { ...block, thinking: "", signature: "" } : block));
  return {
    run_type: "llm",
    start_time: time,
    extra: { metadata: { thread_id: "thread-1" } },
    inputs: streamed ? { args: [{ ...inputs, stream: true }, {}] } : inputs,
    outputs: reply && { ...fields, content: blocks, usage_metadata: usage },
    error,
  };
}

/** The middleware has raw fields but for a step that failed. Telemetry has none, and no schemas. */
export function devtools(calls: Call[], by: "middleware" | "telemetry") {
  const steps = calls.map(({ time, body, reply, error }) => {
    const raw = by === "middleware" && reply;
    const tools = by === "middleware" ? aiTools(body) : body.tools.map(({ name, description }) => ({ name, description }));
    // What only the provider adds, and so no translation of ours can know.
    const sent = { ...body, tools: body.tools.map((tool) => ({ ...tool, eager_input_streaming: true })) };
    return {
      model_id: body.model,
      provider: "anthropic.messages",
      started_at: time,
      input: json({ prompt: aiPrompt(body), tools }),
      output: reply && json({ content: reply.content.map(aiPart), response: { id: reply.id } }),
      usage: reply && json({ raw: reply.usage }),
      error: error ?? null,
      raw_request: raw ? json(sent) : null,
      raw_response: raw ? json(reply) : null,
      raw_chunks: null,
    };
  });
  return json({ runs: [], steps }, null, 2);
}
