import { jsonLines } from "../read";
import { blocksOf, type Call, otlp, PYTHON_RESOURCE, systemText, type TestSpan } from "../traces";
import { getErrorStatus, printErrorBody, replyAttributes } from "./python-call";
import type { Writer } from "./writer";

const json = JSON.stringify;

function toPart(block) {
  const { type, id, name, tool_use_id } = block;
  if (type.endsWith("tool_result")) return { type: "tool_call_response", id: tool_use_id, result: block.content };
  if (type.endsWith("tool_use")) return { type: "tool_call", id, name, arguments: block.input };
  if (type.endsWith("thinking")) return { type: "thinking", content: block.thinking ?? "" };
  if (type === "image")
    return { type: "blob", mime_type: block.source.media_type, modality: "image", content: block.source.data };
  if (type === "tool_addition") return { type: "text", content: `Tool availability changed: +${block.tool.name}` };
  return type === "compaction" ? [] : { type: "text", content: block.text };
}

const toMessage = ({ role, content }) => ({ role, parts: blocksOf(content).flatMap(toPart) });

/** A call that failed has a `chat` span without messages, which is not even marked as failed if it was streamed, and the run's span. */
export function pydanticAi(call: Call, streamed = false): TestSpan[] {
  const { body, reply } = call;
  const parameters = {
    function_tools: body.tools.map(({ input_schema, ...tool }) => ({ ...tool, parameters_json_schema: input_schema })),
    tool_visibility: Object.fromEntries(body.tools.map((tool) => [tool.name, tool.defer_loading ? "deferred" : "visible"])),
  };
  const definitions = body.tools.map(({ name, description, input_schema }) => ({ name, description, parameters: input_schema }));
  const request = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "anthropic",
    "gen_ai.request.model": body.model,
    "gen_ai.agent.name": "agent",
    model_request_parameters: json(parameters),
    "gen_ai.tool.definitions": json(definitions),
  };
  const messages = json(body.messages.map(toMessage));
  const instructions = { "gen_ai.system_instructions": json([{ type: "text", content: systemText(body) }]) };
  const chat = { scope: "pydantic-ai", name: `chat ${body.model}`, call };
  if (reply) {
    const content = { "gen_ai.input.messages": messages, "gen_ai.output.messages": json([toMessage(reply)]), ...instructions };
    return [{ ...chat, attributes: { ...request, ...content, ...replyAttributes(call) } }];
  }
  const exception = `status_code: ${getErrorStatus(call)}, model_name: ${body.model}, body: ${printErrorBody(call)}`;
  const events = [{ name: "exception", attributes: { "exception.message": exception } }];
  const run = { "gen_ai.operation.name": "invoke_agent", "pydantic_ai.all_messages": messages, ...instructions };
  return [
    { ...chat, attributes: request, ...(streamed ? { call: { ...call, error: undefined } } : { events }) },
    { ...chat, name: "invoke_agent agent", attributes: run, events },
  ];
}

export const PYDANTIC_AI_WRITERS: Writer[] = [false, true].map((streamed) => ({
  format: "pydantic-ai",
  shape: streamed ? "streamed" : "plain",
  isBlind: true,
  write: (calls) => jsonLines(calls.map((call) => otlp(pydanticAi(call, streamed), PYTHON_RESOURCE))),
}));
