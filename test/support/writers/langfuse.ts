import { blocksOf, type Call, pythonOtlpLines, type TestSpan } from "../traces";
import type { Writer } from "./writer";

/** Langfuse's `CallbackHandler` for LangChain in Python, 4.14. */

const json = JSON.stringify;

/** LangChain converts a tool that has a name, and raises an error for any other, which the handler then keeps as it is. */
function convertTool(tool) {
  const { name, description, input_schema: parameters } = tool;
  return name ? { type: "function", function: { name, description, parameters } } : tool;
}

function assistantMessage(content, streamed: boolean) {
  const calls = content.filter(({ type }) => type === "tool_use").map(({ id, name, input }) => ({ id, name, args: input }));
  const asStreamed = (block, index) => ({ ...block, index, ...(block.input && { input: {}, partial_json: json(block.input) }) });
  return {
    role: "assistant",
    content: streamed ? content.map(asStreamed) : content,
    tool_calls: calls.length ? calls : undefined,
  };
}

const otherMessage = (role: string, block) =>
  block.type === "tool_result"
    ? { role: "tool", content: block.content, tool_call_id: block.tool_use_id }
    : { role, content: [block] };

export function langfuseInPython(call: Call, streamed = false): TestSpan {
  const { body, reply, error } = call;
  const input = [
    ...(body.system ? [{ role: "system", content: body.system }] : []),
    ...body.messages.flatMap(({ role, content }) =>
      role === "assistant" ? assistantMessage(content, streamed) : blocksOf(content).map((block) => otherMessage(role, block)),
    ),
    ...(body.tools ?? []).map((tool) => ({ role: "tool", content: convertTool(tool) })),
  ];
  const fields = {
    type: "generation",
    "model.name": body.model,
    "metadata.ls_provider": "anthropic",
    input: json(input),
    output: reply ? json(assistantMessage(reply.content, streamed)) : undefined,
    usage_details: reply ? json({ input: reply.usage.input_tokens, output: reply.usage.output_tokens }) : undefined,
    level: error && "ERROR",
    status_message: error && `Error code: 400 - {'error': {'message': '${error}'}}`,
  };
  const attributes = Object.fromEntries(Object.entries(fields).map(([key, value]) => [`langfuse.observation.${key}`, value]));
  return { scope: "langfuse-sdk", name: "ChatAnthropic", call: { ...call, error: undefined }, attributes };
}

export const writeLangfuse =
  (streamed = false) =>
  (calls: Call[]) =>
    pythonOtlpLines(calls.map((call) => langfuseInPython(call, streamed)));

export const LANGFUSE_WRITERS: Writer[] = [
  { format: "langfuse", shape: "Python", write: writeLangfuse() },
  { format: "langfuse", shape: "Python, streamed", write: writeLangfuse(true) },
];
