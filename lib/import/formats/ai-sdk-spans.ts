import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { RawResponse } from "../call";
import type { TraceSpan } from "../spans/span";
import { readApiReports, translateAiSdkPrompt, translateParts, translateStopReason, translateTool } from "../translations/ai-sdk";
import { parseLoggedJson, toPlainValue } from "../translations/logged-json";
import { buildCall, buildReply, buildUsage, CUT_MESSAGES, makeTextBlock, makeUnsignedThinking } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";

export const AI_SDK_INPUT_HIDDEN: UnreadableCall = {
  problem: "The AI SDK leaves out the messages. Do not set recordInputs to false in its telemetry settings.",
};

/**
 * Returns null if the span does not show which tools were sent. With the tool choice "none", some provider versions send no
 * tools.
 */
function readTools(span: TraceSpan): Json[] | null {
  const attribute = span.attributes.get("ai.prompt.tools");
  const choice = span.json("ai.prompt.toolChoice").node;
  if (attribute === undefined) {
    const mayHaveTools = span.hasLostAttributes || choice.exists || span.string("ai.response.toolCalls");
    return mayHaveTools ? null : [];
  }
  const logged = span.json("ai.prompt.tools");
  const entries = Array.isArray(attribute) ? attribute : asArray(toPlainValue(logged.node));
  const tools = entries.map((entry) => parseLoggedJson(asString(entry) ?? JSON.stringify(entry), span.context));
  const isComplete = !logged.cut && tools.every(({ node, cut }) => node.isObject && !cut);
  if (!isComplete || choice.get("type").string() === "none") return null;
  return tools.map(({ node }) => translateTool(asObject(toPlainValue(node))));
}

/**
 * The span has the text, the reasoning and the tool calls in separate attributes, so the order and number of blocks are a guess.
 */
function readResponse(span: TraceSpan): RawResponse {
  const calls = span.json("ai.response.toolCalls");
  const metadata = span.json("ai.response.providerMetadata");
  const reports = metadata.cut ? {} : readApiReports(toPlainValue(metadata.node));
  const text = span.string("ai.response.text");
  const reasoning = span.string("ai.response.reasoning");
  const didThink = reasoning || asObject(asObject(reports.usage).output_tokens_details).thinking_tokens;
  const parts = asArray(toPlainValue(calls.node)).map((call): JsonObject => ({ ...asObject(call), type: "tool-call" }));
  const content = [
    ...(didThink ? [makeUnsignedThinking(reasoning)] : []),
    ...(text ? [makeTextBlock(text)] : []),
    ...translateParts(parts, "assistant"),
  ];
  const usage = buildUsage({
    prompt: span.number("ai.usage.inputTokens", "ai.usage.promptTokens"),
    output: span.number("ai.usage.outputTokens", "ai.usage.completionTokens"),
    read: span.number("ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
    written: span.number("ai.usage.inputTokenDetails.cacheWriteTokens"),
  });
  const fields = {
    id: span.string("ai.response.id"),
    model: span.string("ai.response.model"),
    stop_reason: translateStopReason(span.string("ai.response.finishReason")),
    content: text === null && !calls.node.exists ? null : content,
  };
  return buildReply({ ...fields, ...reports, usage: reports.usage ?? usage }, span.context);
}

/** The spans of the AI SDK up to version 6, and of version 7's `LegacyOpenTelemetry`. Each retry has its own span. */
export const aiSdkSpans: SpanFormat = {
  id: "ai-sdk-spans",
  name: "AI SDK spans",
  cannotProve: [],
  recognises: (span) => /\.do(?:Generate|Stream)$/.test(span.string("ai.operationId") ?? span.name),
  modelKeys: ["ai.model.id", "ai.model.provider"],
  read(span) {
    const { node, cut } = span.json("ai.prompt.messages");
    if (!node.isArray) return AI_SDK_INPUT_HIDDEN;
    const { system, messages } = translateAiSdkPrompt(toPlainValue(node));
    return buildCall(
      {
        model: span.string("ai.model.id"),
        // If no message survived the cut, the cut may be inside the system prompt.
        system: cut && messages.length === 0 ? null : system,
        tools: readTools(span),
        messages: cut ? [...messages, CUT_MESSAGES] : messages,
        caveats: ["translated", "settings", !span.failed && "sketched_reply", cut && "length_limit"],
        response: span.failed ? span.readFailure() : readResponse(span),
      },
      span.context,
    );
  },
};
