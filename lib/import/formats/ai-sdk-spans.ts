import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { RawResponse } from "../call";
import type { TraceSpan } from "../spans/span";
import { blocksOfParts, promptOf, reportsOf, stopReasonOf, toolOf } from "../translations/ai-sdk";
import { loggedJson, plainValue } from "../translations/logged-json";
import { CUT_MESSAGES, rebuiltCall, replyOf, textBlock, unsignedThinking, usageOf } from "../translations/rebuilt";
import type { SpanFormat } from "./format";

/** Null where the span does not show which were sent. Some versions of the provider send none with the choice `none`. */
function toolsOf(span: TraceSpan): Json[] | null {
  const [listed, choice] = [span.attributes.get("ai.prompt.tools"), span.json("ai.prompt.toolChoice").node];
  if (listed === undefined) return span.lostAttributes || choice.exists || span.string("ai.response.toolCalls") ? null : [];
  const texts = (Array.isArray(listed) ? listed : asArray(plainValue(span.json("ai.prompt.tools").node))).map(
    (tool) => asString(tool) ?? JSON.stringify(tool),
  );
  const tools = texts.map((text) => loggedJson(text, span.context));
  const isWhole = !span.json("ai.prompt.tools").cut && tools.every(({ node, cut }) => node.isObject && !cut);
  return isWhole && choice.get("type").string() !== "none" ? tools.map(({ node }) => toolOf(asObject(plainValue(node)))) : null;
}

/** Text, reasoning and calls are logged apart, so the order and the number of its blocks are a guess. */
function responseOf(span: TraceSpan): RawResponse {
  const [calls, metadata] = [span.json("ai.response.toolCalls"), span.json("ai.response.providerMetadata")];
  const reports = metadata.cut ? {} : reportsOf(plainValue(metadata.node));
  const [text, reasoning] = [span.string("ai.response.text"), span.string("ai.response.reasoning")];
  const thought = reasoning || asObject(asObject(reports.usage).output_tokens_details).thinking_tokens;
  const parts = asArray(plainValue(calls.node)).map((call): JsonObject => ({ ...asObject(call), type: "tool-call" }));
  const content = [
    ...(thought ? [unsignedThinking(reasoning)] : []),
    ...(text ? [textBlock(text)] : []),
    ...blocksOfParts(parts, "assistant"),
  ];
  const usage = usageOf({
    prompt: span.number("ai.usage.inputTokens", "ai.usage.promptTokens"),
    output: span.number("ai.usage.outputTokens", "ai.usage.completionTokens"),
    read: span.number("ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
    written: span.number("ai.usage.inputTokenDetails.cacheWriteTokens"),
  });
  const fields = {
    id: span.string("ai.response.id"),
    model: span.string("ai.response.model"),
    stop_reason: stopReasonOf(span.string("ai.response.finishReason")),
    content: text === null && !calls.node.exists ? null : content,
  };
  return replyOf({ ...fields, ...reports, usage: reports.usage ?? usage }, span.context);
}

/** The spans of the AI SDK up to version 6, and those that version 7 calls legacy. Each retry has its own. */
export const aiSdkSpans: SpanFormat = {
  id: "ai-sdk-spans",
  name: "AI SDK spans",
  cannotProve: [],
  recognises: (span) => /\.do(?:Generate|Stream)$/.test(span.string("ai.operationId") ?? span.name),
  modelKeys: ["ai.model.id", "ai.model.provider"],
  read(span) {
    const { node, cut } = span.json("ai.prompt.messages");
    if (!node.isArray) return "aiSdkHidden";
    const { system, messages } = promptOf(plainValue(node));
    return rebuiltCall(
      {
        model: span.string("ai.model.id"),
        // The cut may lie within the system prompt.
        system: cut && messages.length === 0 ? null : system,
        tools: toolsOf(span),
        messages: cut ? [...messages, CUT_MESSAGES] : messages,
        caveats: ["translated", "settings", !span.failed && "sketched_reply", cut && "length_limit"],
        response: span.failed ? span.failure() : responseOf(span),
      },
      span.context,
    );
  },
};
