import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { collectObjects } from "@/lib/model/blocks";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, readGenAiContent } from "../translations/gen-ai";
import { hideDeferral } from "../translations/hidden-deferral";
import { readNumberedContent, readNumberedTools } from "../translations/numbered-attributes";
import { DROPPED_MESSAGES, readPythonCall, readPythonTools, translatePythonPart } from "../translations/python-gen-ai";
import { makeTextBlock, mergeConsecutiveMessages } from "../translations/rebuilt";
import { dropRepeatedCalls, parseStringifiedBlocks } from "../translations/stringified-blocks";
import type { SpanFormat, UnreadableCall } from "./format";

/**
 * The spans of OpenLLMetry for Python: of its instrumentation of the Anthropic SDK, and of its instrumentation of LangChain,
 * which silences the first. Every request is `lossy`, and each omission is kept from reading as an edit:
 *
 *     left out                                      handled by
 *     `defer_loading`                               `hideDeferral`
 *     a reply's server-tool and compaction blocks   `lib/analysis/link/incomplete-replies.ts`
 *     redacted thinking, citations, `is_error`      nothing, as they are missing from every request alike
 */

const NO_MESSAGES: UnreadableCall = {
  problem:
    "OpenLLMetry logged no messages. Set TRACELOOP_TRACE_CONTENT=true, and leave use_attributes (formerly use_legacy_attributes) at True: with False, the messages go only to log records.",
};

const isOfLangChain = ({ scope }: TraceSpan): boolean => scope === "opentelemetry.instrumentation.langchain";

function translateSdkPart(part: JsonObject, role: Json | undefined): JsonObject | [] {
  // An image that OpenLLMetry uploaded has another address in every span.
  return translatePythonPart(part.type === "uri" ? { ...part, uri: NOT_LOGGED } : part, role);
}

/** The SDK takes an open file as a medium's `data`. OpenLLMetry logs the object's address, which differs from call to call. */
function maskOpenFiles({ messages }: GenAiContent): void {
  for (const source of collectObjects(messages))
    if (source.type === "base64" && asString(source.data)?.startsWith("<")) source.data = NOT_LOGGED;
}

function translateLangChainPart(part: JsonObject, role: Json | undefined): JsonObject | [] {
  const blocks = parseStringifiedBlocks(asString(part.type === "text" ? part.content : part.response) ?? "");
  if (!blocks) return translatePythonPart(part, role);
  if (part.type !== "text") return translatePythonPart({ ...part, response: blocks }, role);
  return blocks.length === 1 ? asObject(blocks[0]) : translatePythonPart(part, role);
}

/**
 * The instrumentation joins all of LangChain's system messages into the instructions, even those that are sent further down. So
 * only the first block is known to be in the system prompt.
 */
function readLangChainContent(span: TraceSpan): GenAiContent | null {
  const content = readGenAiContent(span, translateLangChainPart);
  if (!content) return null;
  const opening = content.system?.[0];
  const messages = content.messages.map(({ role, content }) => ({
    role,
    content: dropRepeatedCalls(asArray(content).map(asObject)),
  }));
  return {
    ...content,
    system: opening ? [opening, makeTextBlock(NOT_LOGGED)] : null,
    messages: mergeConsecutiveMessages(messages),
    reply: content.reply && dropRepeatedCalls(content.reply),
  };
}

/** The instrumentation of LangChain writes "unknown" where it cannot find the model that was asked for. */
function readModel(span: TraceSpan): string | undefined {
  return span.string("gen_ai.request.model") === "unknown" ? (span.string("gen_ai.response.model") ?? undefined) : undefined;
}

function readTools(span: TraceSpan, content: GenAiContent): Json[] | null {
  if (span.attributes.has("gen_ai.tool.definitions")) return readPythonTools(span, content);
  const numbered = readNumberedTools(span);
  if (numbered) return hideDeferral(numbered, content.messages, content.reply).filter(({ name }) => name);
  // LangChain's bound tools are not logged. The SDK's are, unless one of them is an object and not a dictionary.
  const callsTools = content.reply?.some(({ type }) => type === "tool_use");
  return isOfLangChain(span) || span.hasLostAttributes || callsTools ? null : [];
}

export const openllmetry: SpanFormat = {
  id: "openllmetry",
  name: "OpenLLMetry spans",
  cannotProve: [
    "OpenLLMetry writes no span for the SDK's `parse`, which its tool runner uses unless it streams, or for a `stream()` that the API refuses.",
  ],
  omissions: [
    {
      advice:
        "OpenLLMetry leaves out parts of each request, such as `defer_loading` and citations, even with `TRACELOOP_TRACE_CONTENT=true`. Add OpenInference's `AnthropicInstrumentor` or `logfire.instrument_anthropic()`, which log the whole request.",
    },
  ],
  recognises: (span) =>
    span.isFromPython && (span.name === "anthropic.chat" || (isOfLangChain(span) && span.name.endsWith(".chat"))),
  modelKeys: ["gen_ai.request.model", "gen_ai.response.model", "gen_ai.provider.name", "gen_ai.system"],
  read(span) {
    const current = isOfLangChain(span) ? readLangChainContent(span) : readGenAiContent(span, translateSdkPart);
    const content = current ?? readNumberedContent(span);
    if (!content) return span.hasLostAttributes ? DROPPED_MESSAGES : NO_MESSAGES;
    maskOpenFiles(content);
    const isSketched = content.reply !== undefined && (!current || isOfLangChain(span));
    const isUnsigned = current !== null && !isOfLangChain(span);
    return readPythonCall(span, {
      ...content,
      model: readModel(span),
      tools: readTools(span, content),
      caveats: ["lossy", isUnsigned && "signatures", isSketched && "sketched_reply"],
    });
  },
};
