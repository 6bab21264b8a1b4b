import { blocksOf, type Call, pythonOtlpLines, systemText, type TestSpan } from "../traces";
import { replyAttributes, withSdkError } from "./python-call";
import type { Writer } from "./writer";

const json = JSON.stringify;
const textPart = (content) => ({ type: "text", content });
const callPart = ({ id, name, input }) => ({ type: "tool_call", id, name, arguments: input });
const ofType = (content, type: string) => blocksOf(content).filter((block) => block.type === type);
const joinTexts = (content) =>
  ofType(content, "text")
    .map(({ text }) => text)
    .join("");

const toSdkParts = (content) =>
  blocksOf(content).flatMap(
    (block) =>
      ({
        text: textPart(block.text),
        thinking: { type: "reasoning", content: block.thinking },
        redacted_thinking: [],
        image: { type: "blob", modality: "image", mime_type: block.source?.media_type, content: block.source?.data },
        tool_use: callPart(block),
        tool_result: { type: "tool_call_response", id: block.tool_use_id, response: block.content },
      })[block.type] ?? block,
  );

/** The instrumentation of the Anthropic SDK, from 0.54. */
export function openllmetry(call: Call): TestSpan {
  const { body, reply } = call;
  const logged = reply?.content.filter(({ type }) => ["text", "thinking", "tool_use"].includes(type));
  const attributes = {
    "gen_ai.provider.name": "anthropic",
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": body.model,
    "gen_ai.system_instructions": body.system && json(toSdkParts(body.system)),
    "gen_ai.input.messages": json(body.messages.map(({ role, content }) => ({ role, parts: toSdkParts(content) }))),
    "gen_ai.tool.definitions": json(
      body.tools?.map(({ name, description, input_schema }) => ({ name, description, input_schema })),
    ),
    "gen_ai.output.messages": logged && json([{ role: "assistant", parts: toSdkParts(logged) }]),
    ...replyAttributes(call),
  };
  return { scope: "opentelemetry.instrumentation.anthropic", name: "anthropic.chat", call: withSdkError(call), attributes };
}

const numberFields = (prefix: string, items: object[]) =>
  Object.fromEntries(items.flatMap((item, n) => Object.entries(item).map(([key, value]) => [`${prefix}.${n}.${key}`, value])));

const numberCalls = (content) =>
  numberFields(
    "tool_calls",
    ofType(content, "tool_use").map(({ id, name, input }) => ({ id, name, arguments: json(input) })),
  );

/** The same instrumentation up to 0.53. */
export function numberedOpenllmetry(call: Call): TestSpan {
  const { body, reply } = call;
  const prompts = [{ role: "system", content: body.system }, ...body.messages].map(({ role, content }) => ({
    content: blocksOf(content).every(({ type }) => type === "text") ? joinTexts(content) : json(content),
    role,
    ...numberCalls(content),
  }));
  const completions = reply && [
    ...ofType(reply.content, "thinking").map(({ thinking }) => ({ role: "thinking", content: thinking || undefined })),
    { role: "assistant", content: joinTexts(reply.content) || undefined, ...numberCalls(reply.content) },
  ];
  const tools = body.tools.map(({ name, description, input_schema }) => ({
    name,
    description,
    input_schema: json(input_schema),
  }));
  const attributes = {
    "gen_ai.system": "Anthropic",
    "gen_ai.request.model": body.model,
    ...numberFields("gen_ai.prompt", prompts),
    ...numberFields("llm.request.functions", tools),
    ...numberFields("gen_ai.completion", completions ?? []),
    ...replyAttributes(call),
  };
  return { ...openllmetry(call), attributes };
}

const toChainParts = (content) => [
  ...blocksOf(content).map((block, index) => textPart(block.type === "text" ? block.text : json({ ...block, index }))),
  ...ofType(content, "tool_use").map(callPart),
];

function toChainMessages({ role, content }) {
  const results = ofType(content, "tool_result").map(({ tool_use_id: id, content: result }) => ({
    role: "tool",
    parts: [{ type: "tool_call_response", id, response: typeof result === "string" ? result : json(result) }],
  }));
  const rest = blocksOf(content).filter(({ type }) => type !== "tool_result");
  return role === "system" ? [] : [...results, ...(rest.length > 0 ? [{ role, parts: toChainParts(rest) }] : [])];
}

/** The instrumentation of LangChain, which logs no bound tools, and joins every system message to the instructions. */
export function langChainOpenllmetry(call: Call): TestSpan {
  const { body, reply } = call;
  const laterRules = body.messages.filter(({ role }) => role === "system").map(({ content }) => joinTexts(content));
  const text = joinTexts(reply?.content);
  const parts = text ? [textPart(text), ...ofType(reply.content, "tool_use").map(callPart)] : toChainParts(reply?.content);
  const attributes = {
    ...openllmetry(call).attributes,
    "gen_ai.system_instructions": json([systemText(body), ...laterRules].map(textPart)),
    "gen_ai.input.messages": json(body.messages.flatMap(toChainMessages)),
    "gen_ai.tool.definitions": undefined,
    "gen_ai.output.messages": reply ? json([{ role: "assistant", parts }]) : undefined,
  };
  return { scope: "opentelemetry.instrumentation.langchain", name: "ChatAnthropic.chat", call: withSdkError(call), attributes };
}

const SHAPES = { "the SDK": openllmetry, "numbered attributes": numberedOpenllmetry, LangChain: langChainOpenllmetry };

export const OPENLLMETRY_WRITERS: Writer[] = Object.entries(SHAPES).map(([shape, toSpan]) => ({
  format: "openllmetry",
  shape,
  isBlind: true,
  write: (calls) => pythonOtlpLines(calls.map(toSpan)),
}));
