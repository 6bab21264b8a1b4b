import { blocksOf, type Call, pythonOtlpLines, systemText, type TestSpan } from "../traces";
import type { Writer } from "./writer";

const json = JSON.stringify;
const listOfType = (content, type: string) => blocksOf(content).filter((block) => block.type === type);
const joinTexts = (content) =>
  listOfType(content, "text")
    .map(({ text }) => text)
    .join("");
const toParts = (content) => (typeof content === "string" ? [{ type: "text", content }] : content);

function toChatMessages({ role, content }) {
  const toolCalls = listOfType(content, "tool_use").map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: json(input) },
  }));
  const results = listOfType(content, "tool_result").map((result) => ({
    role: "tool",
    parts: toParts(result.content),
    tool_call_id: result.tool_use_id,
  }));
  return results.length > 0 ? results : { role, parts: toParts(joinTexts(content)), tool_calls: toolCalls };
}

function listChatAttributes({ body }: Call) {
  const functions = (body.tools ?? []).flatMap(({ name, description, input_schema }, index) =>
    Object.entries({ name, description, parameters: json(input_schema) }).map(([key, value]) => [
      `llm.request.functions.${index}.${key}`,
      value,
    ]),
  );
  const messages = [{ role: "system", parts: toParts(systemText(body)) }, ...body.messages.flatMap(toChatMessages)];
  return { ...Object.fromEntries(functions), "gen_ai.input.messages": json(messages) };
}

const listMessagesAttributes = ({ body }: Call) => ({
  "gen_ai.input.messages": json(body.messages.map(({ role, content }) => ({ role, parts: toParts(content) }))),
});

export function litellmSpan(call: Call, callType = "acompletion"): TestSpan {
  const { n, body, reply, error } = call;
  const attributes = {
    "metadata.user_agent": "OpenAI/JS 6.9.0",
    "gen_ai.request.model": body.model,
    "llm.request.type": callType,
    "gen_ai.response.id": `chatcmpl-${n}`,
    "gen_ai.usage.input_tokens": reply?.usage.input_tokens,
    "gen_ai.usage.output_tokens": reply?.usage.output_tokens,
    ...(callType === "anthropic_messages" ? listMessagesAttributes(call) : listChatAttributes(call)),
    "gen_ai.operation.name": callType,
    "gen_ai.output.messages": reply ? json([{ role: "assistant", parts: toParts(joinTexts(reply.content)) }]) : undefined,
    "error.code": error && "400",
    "error.message":
      error && `litellm.BadRequestError: AnthropicException - ${json({ type: "error", error: { message: error } })}`,
  };
  return { scope: "litellm", name: "Received Proxy Server Request", call, attributes, wordless: true };
}

const writeAs = (callType: string) => (calls: Call[]) => pythonOtlpLines(calls.map((call) => litellmSpan(call, callType)));

export const LITELLM_SPANS_WRITERS: Writer[] = [
  { format: "litellm-spans", shape: "chat completions", hides: "thinking", write: writeAs("acompletion") },
  { format: "litellm-spans", shape: "messages", hides: "system", write: writeAs("anthropic_messages") },
];
