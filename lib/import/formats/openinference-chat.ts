import type { JsonObject } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import { buildObjectText } from "@/lib/json/text";
import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import { isThinking } from "@/lib/model/blocks";
import { isChatReply } from "../api/chat-reply";
import type { HttpCall } from "../call";
import type { TraceSpan } from "../spans/span";
import { HIDDEN, NumberedAttributes, readTokenCounts } from "../translations/openinference-attributes";
import { buildChatReply, buildChatUsage, hasChatMessages } from "../translations/traced-chat";

/**
 * Reads the spans of OpenInference's instrumentations of OpenAI's client and of LiteLLM, whose calls are in OpenAI's chat shape.
 * For OpenAI's client, `input.value` and `output.value` are the request and the reply. For LiteLLM, the first has only the
 * messages, and the second only the reply's text, unless it has none.
 */

export const isOfLiteLlm = (span: TraceSpan): boolean => span.scope.endsWith("litellm");

/** LiteLLM's `anthropic.messages.create` takes the Messages API's shape. */
export function isChatSpan(span: TraceSpan): boolean {
  if (isOfLiteLlm(span)) return span.name !== "messages.create";
  return span.scope.endsWith("openai") || isChatReply(span.json("output.value").node);
}

function listToolCalls(span: TraceSpan): JsonObject[] {
  const calls: JsonObject[] = [];
  const read = (name: string): string | null =>
    span.string(`llm.output_messages.0.message.tool_calls.${calls.length}.tool_call.${name}`);
  while (read("id") !== null)
    calls.push({
      id: read("id"),
      type: "function",
      function: { name: read("function.name"), arguments: read("function.arguments") },
    });
  return calls;
}

function readResponse(span: TraceSpan): Pick<HttpCall, "response" | "caveats"> {
  if (span.failed) return { response: span.readFailure() };
  const { node, cut } = span.json("output.value");
  // A reply that the instrumentation assembled from a stream may have lost its thinking.
  const isStreamed = span.json("llm.invocation_parameters").node.get("stream").text() === "true";
  if (!cut && isChatReply(node) && !isStreamed) return { response: { status: 200, body: node } };
  const text = isChatReply(node) ? node.get("choices").first().get("message", "content").string() : span.string("output.value");
  const thinking = new NumberedAttributes(span).readExactReply()?.filter(isThinking);
  const message = { role: "assistant", content: text, tool_calls: listToolCalls(span), thinking_blocks: thinking };
  const isLogged = !cut && text !== HIDDEN && span.attributes.has("output.value");
  const response = buildChatReply(isLogged ? message : undefined, buildChatUsage(readTokenCounts(span)), span.context);
  return { response, caveats: ["sketched_reply"] };
}

/** Returns null if the span is in another shape, or lacks part of its request. The call need not be to Claude. */
export function readChatCall(span: TraceSpan): HttpCall | null {
  if (!isChatSpan(span)) return null;
  const input = span.json("input.value");
  const settings = span.json("llm.invocation_parameters");
  const isSplit = !input.node.has("model");
  if (input.cut || !hasChatMessages(input.node.get("messages"))) return null;
  const areSettingsLost = isSplit && (settings.cut || !settings.node.isObject);
  const members = new Map([
    ["model", JSON.stringify(span.string("llm.model_name"))],
    ...(isSplit && !areSettingsLost ? settings.node.memberTexts() : []),
    ...input.node.memberTexts(),
  ]);
  return {
    format: CHAT_SHAPE_FORMAT,
    body: parseJson(buildObjectText(members), span.context),
    unlogged: areSettingsLost ? ["tools"] : [],
    ...readResponse(span),
  };
}
