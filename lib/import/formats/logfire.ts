import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { JsonNode } from "@/lib/json/node";
import { isThinking } from "@/lib/model/blocks";
import type { HttpCall, RawResponse } from "../call";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, hasLostOldestAttributes, readGenAiContent, readReplyFields } from "../translations/gen-ai";
import { type LoggedJson, toPlainValue } from "../translations/logged-json";
import {
  DROPPED_MESSAGES,
  dropIfPaused,
  readPythonCall,
  readStopReason,
  translatePythonPart,
} from "../translations/python-gen-ai";
import {
  buildCall,
  buildReply,
  CUT_MESSAGES,
  makeTextBlock,
  makeUnsignedThinking,
  parseToolInput,
} from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";

/**
 * The spans of `logfire.instrument_anthropic()`. Its `version` chooses among two sets of attributes, or both:
 *
 *     version     request                                        reply
 *     1           `request_data`: the body, as sent              `response_data`: the last text and the tool calls
 *     "latest"    GenAI parts with signatures, but not whole     GenAI parts with signatures
 *
 * A streamed call is written twice: as a span that ends when the stream opens, and as a span without duration at the stream's
 * end, which repeats the request and has the reply. Only the second is read.
 */

type Call = Omit<HttpCall, "format">;

const NO_REPLY: UnreadableCall = {
  problem:
    'With version="latest", Logfire\'s span of a raw response looks like the start of a stream. Call logfire.instrument_anthropic(version=[1, "latest"]).',
  mayBeDuplicate: true,
};
const NO_MESSAGES: UnreadableCall = {
  problem: "Logfire's span has no messages, or only their start. Raise OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
};
const BATCH: UnreadableCall = {
  problem: "Logfire does not log the results of a message batch. Log batches with `prefixscope record`.",
};

/** Logfire announces each span of any instrumentation when it starts, in a copy that only some exporters receive. */
export const isPendingSpan = (span: TraceSpan): boolean => span.string("logfire.span_type") === "pending_span";

const isEndOfStream = (span: TraceSpan): boolean => span.string("logfire.span_type") === "log";

/** True of the start of a stream, and of a call through `with_raw_response`. */
const isUnanswered = (span: TraceSpan): boolean =>
  !span.failed && !isEndOfStream(span) && !span.attributes.has("gen_ai.response.id");

function readObject(span: TraceSpan, key: string): JsonObject {
  const { node, cut } = span.json(key);
  return cut ? {} : asObject(toPlainValue(node));
}

/** The API's own `usage`. The conventions' attributes lack the cached tokens. */
function readUsage(span: TraceSpan): Json | undefined {
  const raw = readObject(span, "gen_ai.usage.raw");
  return "output_tokens" in raw ? raw : (readObject(span, "response_data").usage ?? readReplyFields(span).usage);
}

const readThinkingTokens = (span: TraceSpan): Json | undefined =>
  asObject(asObject(readUsage(span)).output_tokens_details).thinking_tokens ?? undefined;

/** Rebuilds a reply from `response_data`. Only the count of thinking tokens shows that there was thinking. */
function sketchReply(span: TraceSpan): JsonObject[] | undefined {
  const { message, combined_chunk_content: streamedText } = readObject(span, "response_data");
  const text = asObject(message).content ?? streamedText;
  const calls = asArray(asObject(message).tool_calls).map((call): JsonObject => {
    const { name, arguments: wrapped } = asObject(asObject(call).function);
    return { type: "tool_use", id: asObject(call).id, name, input: asObject(parseToolInput(wrapped)).input };
  });
  const blocks = [
    ...(readThinkingTokens(span) ? [makeUnsignedThinking("")] : []),
    ...(text ? [makeTextBlock(text)] : []),
    ...calls,
  ];
  return blocks.length > 0 ? dropIfPaused(blocks, readStopReason(span)) : undefined;
}

function readResponse(span: TraceSpan, reply: JsonObject[] | undefined): RawResponse | null {
  if (span.failed) return span.readFailure();
  const output = span.json("gen_ai.output.messages").node.first();
  const stop_reason = readStopReason(span) ?? output.get("finish_reason").string();
  const response = buildReply({ ...readReplyFields(span), stop_reason, content: reply, usage: readUsage(span) }, span.context);
  return { ...response, partial: isEndOfStream(span) && output.exists && stop_reason === null };
}

/**
 * Version 1 shows a reply's thinking only when it is sent back, so what the client removed or moved at once is wrong everywhere.
 * Returns whether the last replay looks like that: its thinking is not first, two thinking blocks touch, or it has none and the
 * log does not count thinking tokens.
 */
function mayHaveLostThinking(span: TraceSpan, request: JsonNode): boolean {
  const messages = request.get("messages").items();
  const last = messages.findLast((message) => message.get("role").string() === "assistant");
  if (!last || span.failed || request.get("thinking", "type").string() === "disabled") return false;
  const blocks = asArray(toPlainValue(last.get("content")));
  if (!blocks.some(isThinking)) return readThinkingTokens(span) === undefined;
  const types = blocks.map((block) => asObject(block).type);
  const hasTouchingThinking = types.some((type, index) => type === "thinking" && types[index - 1] === "thinking");
  return types[0] === "text" || types[0] === "tool_use" || hasTouchingThinking;
}

/** Null if a limit may have taken the tools. Logfire logs them whole. */
function readTools(span: TraceSpan): Json[] | null {
  const { node, cut } = span.json("gen_ai.tool.definitions");
  return cut || (!node.exists && hasLostOldestAttributes(span)) ? null : asArray(toPlainValue(node));
}

/** Keeps the messages before the cut. The SDK puts `system` and `tools` after them, but the tools have an attribute of their own. */
function readCutRequest(span: TraceSpan, { node, openList }: LoggedJson, response: RawResponse | null): Call {
  const body = asObject(toPlainValue(node));
  const messages = asArray(body.messages).map(asObject);
  const { system } = body;
  const hasSystem = system !== undefined && openList !== "system";
  return buildCall(
    {
      model: span.string("gen_ai.request.model"),
      system: hasSystem ? (typeof system === "string" ? [makeTextBlock(system)] : asArray(system)) : null,
      tools: readTools(span),
      messages: openList === "messages" ? [...messages, CUT_MESSAGES] : messages,
      caveats: ["settings", "length_limit"],
      response,
    },
    span.context,
  );
}

function readRequestData(span: TraceSpan, request: LoggedJson): Call | UnreadableCall | null {
  if (request.node.get("stream").text() === "true" && isUnanswered(span)) return null;
  // The cut may have taken `stream`.
  if (request.cut && isUnanswered(span)) return { ...NO_MESSAGES, mayBeDuplicate: true };
  const wholeReply = readGenAiContent(span, translatePythonPart)?.reply;
  // The parts lack citations, which the replay has.
  const mayCite = /"citations":\{|"search_result"|"web_(?:search|fetch)_/.test(
    `${request.node.text()} ${span.string("gen_ai.output.messages")}`,
  );
  const isSketched = !wholeReply || mayCite;
  const reply = wholeReply && !mayCite ? wholeReply : sketchReply(span);
  const response = readResponse(span, reply);
  const call = request.cut ? readCutRequest(span, request, response) : { body: request.node, response, caveats: [] };
  const caveats = [...(call.caveats ?? [])];
  if (reply && isSketched) caveats.push("sketched_reply");
  if (isSketched && mayHaveLostThinking(span, request.node)) caveats.push("lossy");
  return { ...call, endpoint: "messages", caveats };
}

/**
 * Whether the conversation has anything that "latest" logs only in part. It keeps the text of a tool result without its images
 * and `is_error`, a text without its citations, and a system message without its settings.
 */
function isLoggedInPart({ messages }: GenAiContent): boolean {
  const isLoggedWhole = (block: Json): boolean =>
    isThinking(block) || ["text", "image", "tool_use"].includes(asString(asObject(block).type) ?? "");
  return messages.some(({ role, content }) => role === "system" || !asArray(content).every(isLoggedWhole));
}

function readParts(span: TraceSpan): Call | UnreadableCall {
  const content = readGenAiContent(span, translatePythonPart);
  if (!content) return span.attributes.has("request_data") ? NO_MESSAGES : DROPPED_MESSAGES;
  if (isUnanswered(span)) return NO_REPLY;
  return readPythonCall(span, {
    ...content,
    tools: readTools(span),
    caveats: [isLoggedInPart(content) && "lossy"],
    response: readResponse(span, content.reply),
  });
}

/** Logfire writes a span for every request of the client, and gives the `url` of those that are not for a message. */
function readOtherRequest(span: TraceSpan, url: string, { node, cut }: LoggedJson): Call | UnreadableCall | null {
  if (url.startsWith("/v1/messages/batches") && node.has("requests")) return BATCH;
  if (!url.startsWith("/v1/messages/count_tokens") || cut || !node.has("messages")) return null;
  return { endpoint: "count_tokens", body: node, response: readResponse(span, undefined) };
}

export const logfire: SpanFormat = {
  id: "logfire",
  name: "Logfire spans",
  cannotProve: [
    "Logfire logs a call's arguments without `extra_body`, so an edit by a gateway cannot be seen. It leaves out the API's reports of dropped thinking.",
  ],
  omissions: [
    {
      mark: "sketched_reply",
      doubt: "origin_not_logged",
      advice:
        'Logfire\'s version 1 logs a reply without its thinking, and can lose track of a reply that is changed or compacted. Log each conversation from its start, with `logfire.instrument_anthropic(version=[1, "latest"])`.',
    },
    {
      mark: "lossy",
      advice:
        'Logfire\'s version 1 leaves the thinking out of replies, and its "latest" leaves images and `is_error` out of tool results and citations out of text. Log both, with `logfire.instrument_anthropic(version=[1, "latest"])`.',
    },
  ],
  recognises: (span) => span.scope === "logfire.anthropic" || isPendingSpan(span),
  modelKeys: [],
  read(span) {
    if (isPendingSpan(span)) return null;
    const request = span.json("request_data");
    const url = span.string("url");
    if (url !== null) return readOtherRequest(span, url, request);
    const call = request.node.get("messages").isArray ? readRequestData(span, request) : readParts(span);
    if (!call || "problem" in call || span.startedAt === null) return call;
    return { ...call, startedAt: span.startedAt - Math.round((span.number("duration") ?? 0) * 1000) };
  },
};
