import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import type { Caveat } from "@/lib/log/log";
import { NOT_LOGGED } from "@/lib/log/masks";
import { isThinking } from "@/lib/model/blocks";
import type { HttpCall, RawResponse } from "../call";
import type { UnreadableCall } from "../formats/format";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, markBeginningCut, readReplyFields, translateGenAiPart } from "./gen-ai";
import { hideDeferral } from "./hidden-deferral";
import { toPlainValue } from "./logged-json";
import { buildCall, buildReply, makeTextBlock, makeUnsignedThinking } from "./rebuilt";

/**
 * What Python's writers of GenAI spans have in common. They convert the blocks that the conventions have a part for, and pass
 * the others on as the API has them, so one list can hold `{"type":"tool_call"}` beside `{"type":"thinking","signature":"…"}`.
 */

export const DROPPED_MESSAGES: UnreadableCall = {
  problem:
    "The limit on a span's attributes removed the messages, because Python's SDK drops the oldest. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.",
};

const STOP_REASONS = new Map([
  ["stop", "end_turn"],
  ["tool_call", "tool_use"],
  ["tool_calls", "tool_use"],
  ["length", "max_tokens"],
  ["content_filter", "refusal"],
]);

/** A `blob` or a `uri` part. The API compares the bytes behind a URL and not the URL, which the analysis knows of a `source`. */
function translateMedia({ type, modality, mime_type, media_type, content, uri }: JsonObject): JsonObject {
  const source =
    type === "uri"
      ? { type: "url", url: uri ?? NOT_LOGGED }
      : { type: "base64", media_type: mime_type ?? media_type, data: content ?? NOT_LOGGED };
  return { type: modality === "image" ? "image" : "document", source };
}

function translateToolResult({ id, response, result }: JsonObject): JsonObject {
  const value = response ?? result ?? "";
  const isBlocks = Array.isArray(value) && value.every((block) => asString(asObject(block).type));
  return { type: "tool_result", tool_use_id: id, content: typeof value === "string" || isBlocks ? value : JSON.stringify(value) };
}

export function translatePythonPart(part: JsonObject, role: Json | undefined): JsonObject | [] {
  switch (part.type) {
    case "text": {
      const text = part.content ?? part.text ?? NOT_LOGGED;
      return text === "" ? [] : makeTextBlock(text);
    }
    case "reasoning":
    case "thinking":
      return { ...makeUnsignedThinking(part.content ?? part.thinking), signature: asString(part.signature) || NOT_LOGGED };
    case "redacted_thinking":
      return { type: part.type, data: asString(part.data) || NOT_LOGGED };
    case "blob":
    case "uri":
      return translateMedia(part);
    case "tool_call_response":
      return role === "assistant" ? translateGenAiPart(part, role) : translateToolResult(part);
    default:
      return translateGenAiPart(part, role);
  }
}

/** Reads a tool in the API's shape, the conventions' or OpenAI's. A server tool has no schema, and its settings are not logged. */
export function translatePythonTool(logged: JsonObject): JsonObject {
  const { name, description, input_schema, parameters } = isObject(logged.function) ? logged.function : logged;
  return { name, description, input_schema: input_schema ?? parameters ?? NOT_LOGGED, defer_loading: logged.defer_loading };
}

/** Reads `gen_ai.tool.definitions` from a writer that may leave out `defer_loading`. Returns null if it is missing or cut. */
export function readPythonTools(span: TraceSpan, { messages, reply }: GenAiContent): JsonObject[] | null {
  const { node, cut } = span.json("gen_ai.tool.definitions");
  if (!node.isArray || cut) return null;
  const tools = hideDeferral(asArray(toPlainValue(node)).map(asObject).map(translatePythonTool), messages, reply);
  // An MCP toolset has no name, and a nameless tool would hide the changes to all the others.
  return tools.filter(({ name }) => name);
}

/** The reason that the reply ended, in the API's words. Logfire writes the list as JSON text. */
export function readStopReason(span: TraceSpan): string | null {
  const reason = asString(asArray(toPlainValue(span.json("gen_ai.response.finish_reasons").node))[0]);
  return reason && (STOP_REASONS.get(reason) ?? reason);
}

/**
 * A paused reply is mostly server-tool blocks, which these writers leave out. What remains would be taken for another reply, so
 * it is better learnt from the request that resumes it.
 */
export const dropIfPaused = (reply: JsonObject[] | undefined, stopReason: string | null): JsonObject[] | undefined =>
  stopReason === "pause_turn" ? undefined : reply;

function readResponse(span: TraceSpan, reply: JsonObject[] | undefined): RawResponse | null {
  if (span.failed) return span.readFailure();
  const { usage, ...fields } = readReplyFields(span);
  const stop_reason = readStopReason(span);
  // A writer that could not read the reply still logs zeros.
  const isCounted = asObject(usage).output_tokens !== 0 || reply !== undefined;
  return buildReply(
    { ...fields, stop_reason, content: dropIfPaused(reply, stop_reason), usage: isCounted ? usage : null },
    span.context,
  );
}

export interface PythonCall extends GenAiContent {
  tools: Json[] | null;
  /** The default is the model that the conventions' attributes give. */
  model?: string;
  /** The default is `lossy`, in which no block is valid. */
  caveats?: (Caveat | false)[];
  /** Replaces the response that the conventions' attributes give. */
  response?: RawResponse | null;
}

/**
 * No writer of these spans logs the `thread` parameter. But the API accepts a history that opens with a tool's result only in a
 * thread's continuation, which has neither the earlier messages nor the system prompt and the tools.
 */
function markContinuation(call: PythonCall, span: TraceSpan): PythonCall {
  const opensWithResult = asObject(asArray(call.messages[0]?.content)[0]).type === "tool_result";
  if (!opensWithResult || span.failed) return call;
  return { ...call, system: null, tools: null, messages: markBeginningCut(call.messages) };
}

function hasAllSignatures({ messages, reply = [] }: PythonCall): boolean {
  const thinking = [...messages.flatMap(({ content }) => asArray(content)), ...reply].filter(isThinking).map(asObject);
  return thinking.every(({ signature, data }) => (signature ?? data) !== NOT_LOGGED);
}

/** Builds the call from its translated parts, and from the model and the response that the span's attributes give. */
export function readPythonCall(span: TraceSpan, logged: PythonCall): Omit<HttpCall, "format"> {
  const { reply, cut, caveats = ["lossy"], response = readResponse(span, reply), ...prompt } = markContinuation(logged, span);
  const isCut = cut || span.json("gen_ai.tool.definitions").cut;
  return buildCall(
    {
      ...prompt,
      model: prompt.model ?? span.string("gen_ai.request.model", "gen_ai.response.model"),
      settings: { max_tokens: span.number("gen_ai.request.max_tokens") ?? undefined },
      caveats: ["translated", "settings", !hasAllSignatures(logged) && "signatures", isCut && "length_limit", ...caveats],
      response,
    },
    span.context,
  );
}
