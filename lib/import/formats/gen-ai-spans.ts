import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { CUT_BEFORE } from "@/lib/log/masks";
import { isToolCall } from "@/lib/model/blocks";
import type { TraceSpan } from "../spans/span";
import { readApiReports, separateSystemPrompt, translateStopReason, translateTool } from "../translations/ai-sdk";
import { readGenAiContent, readReplyFields } from "../translations/gen-ai";
import { toPlainValue } from "../translations/logged-json";
import { DROPPED_MESSAGES, readPythonCall, readPythonTools, translatePythonPart } from "../translations/python-gen-ai";
import { buildCall, buildReply, makeTextBlock, mergeConsecutiveMessages } from "../translations/rebuilt";
import { AI_SDK_INPUT_HIDDEN } from "./ai-sdk-spans";
import type { SpanFormat, UnreadableCall } from "./format";

const NO_MESSAGES: UnreadableCall = {
  problem:
    "These spans have no messages in gen_ai.input.messages. Turn on content capture in the instrumentation, usually with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT.",
};

const NO_PYTHON_MESSAGES: UnreadableCall = {
  problem:
    "These spans have no messages in gen_ai.input.messages. Have the instrumentation put content on its spans, and not in log records: usually with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental.",
};

const AI_SDK_SCOPE = "gen_ai";

/**
 * Returns null if the tools are unknown. In the AI SDK's spans a missing attribute means no tools; other writers may never set
 * it.
 */
function readTools(span: TraceSpan, reply: JsonObject[] = []): Json[] | null {
  const { node, cut } = span.json("gen_ai.tool.definitions");
  if (node.isArray) return cut ? null : asArray(toPlainValue(node)).map(asObject).map(translateTool);
  const callsTools = reply.some(({ type }) => isToolCall(asString(type) ?? ""));
  return span.scope === AI_SDK_SCOPE && !span.hasLostAttributes && !callsTools ? [] : null;
}

/** Hides a leading assistant text, which may be a compaction summary. In this format a summary looks like any other text. */
function hideLeadingSummary([first, ...rest]: JsonObject[]): JsonObject[] {
  if (!first) return [];
  const [opening, ...after] = asArray(first.content);
  const isSummary = first.role === "assistant" && asObject(opening).type === "text";
  return [isSummary ? { ...first, content: [makeTextBlock(CUT_BEFORE), ...after] } : first, ...rest];
}

/** Nothing says what an unknown writer leaves out, so its signatures link and name, but never prove that a block is valid. */
function readUnknownPythonWriter(span: TraceSpan): ReturnType<SpanFormat["read"]> {
  const content = readGenAiContent(span, translatePythonPart);
  if (!content) return span.hasLostAttributes ? DROPPED_MESSAGES : NO_PYTHON_MESSAGES;
  const instructions = content.system?.length ? [{ role: "system", content: content.system }] : [];
  const { system, messages } = separateSystemPrompt(mergeConsecutiveMessages([...instructions, ...content.messages]));
  return readPythonCall(span, {
    ...content,
    system: content.system && system,
    tools: readPythonTools(span, content),
    messages: hideLeadingSummary(messages),
  });
}

/** The `chat` spans of the AI SDK 7, and of other writers that follow OpenTelemetry's conventions. */
export const genAiSpans: SpanFormat = {
  id: "gen-ai-spans",
  name: "GenAI spans",
  cannotProve: [],
  omissions: [
    { mark: "signatures", language: "other", advice: "The AI SDK's `LegacyOpenTelemetry` and OpenInference log signatures." },
    {
      language: "python",
      advice:
        "This instrumentation is not known to log whole requests. `logfire.instrument_anthropic()` and OpenInference's `AnthropicInstrumentor` do, with signatures.",
    },
  ],
  // OpenInference can add these attributes to its own, which hold more.
  recognises: (span) => span.string("gen_ai.operation.name") === "chat" && !span.scope.startsWith("openinference."),
  modelKeys: ["gen_ai.request.model", "gen_ai.provider.name", "gen_ai.system"],
  read(span) {
    if (span.isFromPython) return readUnknownPythonWriter(span);
    const content = readGenAiContent(span);
    if (!content) return span.scope === AI_SDK_SCOPE ? AI_SDK_INPUT_HIDDEN : NO_MESSAGES;
    const instructions = content.system?.length ? [{ role: "system", content: content.system }] : [];
    const { system, messages } = separateSystemPrompt(mergeConsecutiveMessages([...instructions, ...content.messages]));
    const metadata = span.json("ai.response.providerMetadata");
    const { usage, ...reports } = metadata.cut ? {} : readApiReports(toPlainValue(metadata.node));
    const [finish] = asArray(span.attributes.get("gen_ai.response.finish_reasons"));
    const fields = {
      ...readReplyFields(span),
      stop_reason: translateStopReason(asString(finish)),
      content: content.reply,
      ...reports,
    };
    return buildCall(
      {
        model: span.string("gen_ai.request.model"),
        system: content.system && system,
        tools: readTools(span, content.reply),
        messages: hideLeadingSummary(messages),
        caveats: ["translated", "settings", "signatures", content.cut && "length_limit"],
        response: span.failed ? span.readFailure() : buildReply({ ...fields, ...(usage && { usage }) }, span.context),
      },
      span.context,
    );
  },
};
