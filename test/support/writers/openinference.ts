import { blocksOf, type Call, pythonOtlpLines, type TestSpan } from "../traces";
import type { Writer } from "./writer";

/** OpenInference's instrumentation of Anthropic's Python SDK, 1.1. */

const json = JSON.stringify;

function repr(value): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return `'${value.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n")}'`;
  if (Array.isArray(value)) return `[${value.map(repr).join(", ")}]`;
  if (typeof value !== "object") return String(value);
  const members = Object.entries(value).map(([key, member]) => `${repr(key)}: ${repr(member)}`);
  return `{${members.join(", ")}}`;
}

/** A block of a reply, as Python prints the SDK's object. */
export function reprOfBlock(block): string {
  const fields = Object.entries({ ...(block.type === "text" && { citations: null }), ...block });
  return `Block(${fields.map(([key, value]) => `${key}=${repr(value)}`).join(", ")})`;
}

const BLOCK_FIELDS = {
  text: ({ text }) => ({ "message_content.type": "text", "message_content.text": text }),
  thinking: ({ thinking, signature }) => ({
    "message_content.type": "reasoning",
    "message_content.text": thinking,
    "message_content.signature": signature || undefined,
  }),
  redacted_thinking: ({ data }) => ({ "message_content.type": "reasoning", "message_content.data": data }),
  tool_use: ({ id, name, input }) => ({
    "message_content.type": "tool_use",
    "tool_call.id": id,
    "tool_call.function.name": name,
    "tool_call.function.arguments": json(input),
  }),
  image: ({ source }) => ({
    "message_content.type": "image",
    "message_content.image.image.url": `data:${source.media_type};${source.type},${source.data}`,
  }),
};

function numberMessage(prefix: string, { role, content }): [string, unknown][] {
  const ofBlock = (block, index: number) => {
    if (block.type !== "tool_result")
      return Object.entries(BLOCK_FIELDS[block.type]?.(block) ?? {}).map(([key, value]) => [`contents.${index}.${key}`, value]);
    const result = typeof block.content === "string" ? block.content : json(block.content);
    return [
      ["tool_call_id", block.tool_use_id],
      ["content", result],
    ];
  };
  const fields = typeof content === "string" ? [["content", content]] : blocksOf(content).flatMap(ofBlock);
  return [["role", role], ...fields].map(([key, value]) => [`${prefix}.message.${key}`, value]);
}

interface Options {
  /** The agent replays the SDK's objects, and not dicts. */
  objects?: boolean;
  countLimit?: number;
  lengthLimit?: number;
  hideInputText?: boolean;
}

export function openinferenceInPython(call: Call, options: Options = {}): TestSpan {
  const { objects, countLimit = Infinity, lengthLimit = Infinity, hideInputText } = options;
  const { model, messages, system, tools, ...settings } = call.body;
  const { reply } = call;
  const logged = messages.map((message) =>
    objects && message.role === "assistant" ? { ...message, content: message.content.map(reprOfBlock) } : message,
  );
  const isHidden = (key: string) => hideInputText && /input_messages.*(?:\.content|\.text)$/.test(key);
  const pairs = [
    ["llm.provider", "anthropic"],
    ["input.value", json({ model, ...settings, messages: logged, system, tools })],
    ...messages.flatMap((message, index) => numberMessage(`llm.input_messages.${index + (system ? 1 : 0)}`, message)),
    ...(system ? numberMessage("llm.input_messages.0", { role: "system", content: system }) : []),
    ...(tools ?? []).map((tool, index) => [`llm.tools.${index}.tool.json_schema`, json(tool)]),
    ["llm.invocation_parameters", json(settings)],
    ["llm.model_name", model],
    ...(reply ? numberMessage("llm.output_messages.0", reply) : []),
    ["llm.token_count.prompt", reply?.usage.input_tokens],
    ["llm.token_count.completion", reply?.usage.output_tokens],
    ["output.value", reply ? json(reply) : undefined],
    ["openinference.span.kind", "LLM"],
  ]
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, isHidden(key) ? "__REDACTED__" : (value.slice?.(0, lengthLimit) ?? value)]);
  const all = Object.entries(Object.fromEntries(pairs));
  const dropped = Math.max(0, all.length - countLimit);
  const attributes = Object.fromEntries(all.slice(dropped));
  return { scope: "openinference.instrumentation.anthropic", name: "messages.create", call, attributes, dropped };
}

export const writeOpeninference = (options?: Options) => (calls: Call[]) =>
  pythonOtlpLines(calls.map((call) => openinferenceInPython(call, options)));

/** Each span has just lost `input.value`. */
const writePastLimit = (calls: Call[]) =>
  pythonOtlpLines(
    calls.map((call) =>
      openinferenceInPython(call, { countLimit: Object.keys(openinferenceInPython(call).attributes).length - 2 }),
    ),
  );

export const OPENINFERENCE_WRITERS: Writer[] = [
  { format: "openinference", shape: "Python, dicts", write: writeOpeninference() },
  { format: "openinference", shape: "Python, reply objects", write: writeOpeninference({ objects: true }) },
  { format: "openinference", shape: "Python, past the attribute limit", isBlind: true, write: writePastLimit },
];
