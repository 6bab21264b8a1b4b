import { blocksOf, type Call, pythonOtlpLines, roleOf, type TestSpan } from "../traces";
import type { Writer } from "./writer";

const json = JSON.stringify;

const toBlock = (block) =>
  ({
    text: () => ({ text: block.text }),
    thinking: () => ({ reasoningContent: { reasoningText: { text: block.thinking, signature: block.signature } } }),
    redacted_thinking: () => ({ reasoningContent: { redactedContent: "<replaced>" } }),
    image: () => ({ image: { format: "png", source: { bytes: "<replaced>" } } }),
    tool_use: () => ({ toolUse: { toolUseId: block.id, name: block.name, input: block.input } }),
    tool_result: () => ({ toolResult: { toolUseId: block.tool_use_id, status: "success", content: toBlocks(block.content) } }),
  })[block.type]?.() ?? { [block.type]: block };
const toBlocks = (content) => blocksOf(content).map(toBlock);

function toPart({ toolUse, toolResult, ...block }) {
  if (toolUse) return { type: "tool_call", name: toolUse.name, id: toolUse.toolUseId, arguments: toolUse.input };
  if (toolResult) return { type: "tool_call_response", id: toolResult.toolUseId, response: toolResult.content };
  const [[type, content]] = Object.entries(block);
  return { type, content };
}
const toParts = (content) => toBlocks(content).map(toPart);

function listMessageEvents({ body, reply }: Call) {
  return [
    { name: "gen_ai.system.message", attributes: { content: json(toBlocks(body.system)) } },
    ...body.messages.map((message) => ({
      name: `gen_ai.${roleOf(message)}.message`,
      attributes: { content: json(toBlocks(message.content)) },
    })),
    ...(reply
      ? [{ name: "gen_ai.choice", attributes: { finish_reason: "tool_use", message: json(toBlocks(reply.content)) } }]
      : []),
  ];
}

const listMessageLists = ({ body, reply }: Call) => [
  { "gen_ai.system_instructions": json(toParts(body.system)) },
  { "gen_ai.input.messages": json(body.messages.map(({ role, content }) => ({ role, parts: toParts(content) }))) },
  ...(reply ? [{ "gen_ai.output.messages": json([{ role: "assistant", parts: toParts(reply.content) }]) }] : []),
];

const LAYOUTS = {
  "message events": (call: Call) => ({ events: listMessageEvents(call), attributes: {} }),
  "detail events": (call: Call) => ({
    events: listMessageLists(call).map((attributes) => ({ name: "gen_ai.client.inference.operation.details", attributes })),
    attributes: {},
  }),
  attributes: (call: Call) => ({ events: [], attributes: Object.assign({}, ...listMessageLists(call)) }),
};

export function strandsSpan(call: Call, layout = "message events"): TestSpan {
  const { events, attributes } = LAYOUTS[layout](call);
  const facts = {
    "gen_ai.operation.name": "chat",
    "gen_ai.system": "strands-agents",
    "gen_ai.request.model": call.body.model,
    "gen_ai.usage.input_tokens": call.reply?.usage.input_tokens,
    "gen_ai.usage.output_tokens": call.reply?.usage.output_tokens,
  };
  return { scope: "strands.telemetry.tracer", name: "chat", call, events, attributes: { ...facts, ...attributes } };
}

export const STRANDS_WRITERS: Writer[] = Object.keys(LAYOUTS).map((shape) => ({
  format: "strands",
  shape,
  isBlind: true,
  write: (calls) => pythonOtlpLines(calls.map((call) => strandsSpan(call, shape))),
}));
