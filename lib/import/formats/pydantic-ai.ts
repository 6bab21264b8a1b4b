import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { CUT_AFTER, CUT_BEFORE, NOT_LOGGED } from "@/lib/log/masks";
import { mayBeClaude } from "@/lib/model/api-route";
import { rebuildErrorResponse } from "../api/failure";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, hasLostOldestAttributes, readGenAiContent } from "../translations/gen-ai";
import { toPlainValue } from "../translations/logged-json";
import { DROPPED_MESSAGES, readPythonCall, readPythonTools, translatePythonPart } from "../translations/python-gen-ai";
import { CUT_MESSAGES, makeTextBlock, mergeConsecutiveMessages, splitSystem } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";
import { isPendingSpan } from "./logfire";

/**
 * The `chat` spans of pydantic-ai. They hold its own messages, before its Anthropic model converts them, and have neither
 * signatures nor compaction blocks. The messages are written together with the reply, so the span of a failed call has
 * none, and that of a failed stream has not even the error. The span of the agent's run has both, and is read in their place.
 */

const CONTENT_OFF: UnreadableCall = {
  problem: "pydantic-ai logged messages without their content. Set include_content=True in its InstrumentationSettings.",
};
const OLD_FORMAT: UnreadableCall = {
  problem:
    'These pydantic-ai spans have no messages in gen_ai.input.messages. In its InstrumentationSettings, remove version=1 and event_mode="logs", which sends them only to log records.',
};

const NO_REPLY: UnreadableCall = {
  problem:
    "pydantic-ai logs no messages for a call that failed or was cancelled. Add logfire.instrument_anthropic(), which does.",
  mayBeDuplicate: true,
};

/** On the span of a run that failed, these are the messages of its last request. */
const RUN_MESSAGES = "pydantic_ai.all_messages";
const REFUSAL = /^status_code: 400, model_name: ([^,]+), body: (.+)/s;
const TOOLS_ADDED = /^Tool availability changed: \+/;

function translatePart(part: JsonObject, role: Json | undefined): JsonObject | [] {
  if (part.type === "tool_call_response") {
    // A result is the tool's return value. Even a list of objects with a `type` is sent as JSON text.
    const { result = "" } = part;
    return translatePythonPart({ ...part, result: typeof result === "string" ? result : JSON.stringify(result) }, role);
  }
  return translatePythonPart(part, role);
}

/** pydantic-ai logs the `tool_addition` blocks of a system message as the text "Tool availability changed: +a, +b". */
function restoreToolAdditions(block: Json): Json[] {
  const text = asString(asObject(block).text) ?? "";
  if (!TOOLS_ADDED.test(text)) return [block];
  const names = text.replace(TOOLS_ADDED, "").split(", +");
  return names.map((name) => ({ type: "tool_addition", tool: { type: "tool_reference", name } }));
}

/** Puts each system message after the user content of its turn, as pydantic-ai does before sending. */
function placeSystemMessages(messages: JsonObject[]): JsonObject[] {
  const placed: JsonObject[] = [];
  const waiting: JsonObject[] = [];
  for (const message of messages) {
    if (message.role === "assistant") placed.push(...waiting.splice(0));
    if (message.role === "system") waiting.push({ ...message, content: asArray(message.content).flatMap(restoreToolAdditions) });
    else placed.push(message);
  }
  return [...placed, ...waiting];
}

/** A history that opens with a reply may have been trimmed to a compaction block, which the span leaves out. */
function markPossibleSummary(messages: JsonObject[]): JsonObject[] {
  const [first, ...rest] = messages;
  if (first?.role !== "assistant") return messages;
  return [{ role: "user", content: [makeTextBlock(CUT_BEFORE)] }, first, ...rest];
}

/**
 * `gen_ai.tool.definitions` lacks `defer_loading` and the API's own tools. `model_request_parameters` has both, unless it is cut
 * or switched off. Of the API's tools only the kind is kept, because their settings can hold an MCP server's token.
 */
function readTools(span: TraceSpan, content: GenAiContent): Json[] | null {
  const { node, cut } = span.json("model_request_parameters");
  if (cut || !node.isObject) return readPythonTools(span, content);
  const { function_tools, output_tools, native_tools, builtin_tools, tool_visibility } = asObject(toPlainValue(node));
  const visibilities = new Map(Object.entries(asObject(tool_visibility)));
  const own = [...asArray(function_tools), ...asArray(output_tools)].map(asObject).flatMap((tool) => {
    const visibility = visibilities.get(asString(tool.name) ?? "");
    if (visibility === "withheld") return [];
    // Versions without `tool_visibility` say only that the author asked for deferral, and not how the tool was sent.
    const isDeferred = visibility === undefined ? tool.defer_loading === true && NOT_LOGGED : visibility !== "visible";
    const { name, description, parameters_json_schema: input_schema } = tool;
    return { name, description, input_schema, defer_loading: isDeferred || undefined };
  });
  const kinds = asArray(native_tools ?? builtin_tools).map((tool) => asObject(tool).kind);
  return [...own, ...kinds.filter((kind) => kind !== "mcp_server").map((name) => ({ name, input_schema: NOT_LOGGED }))];
}

function lacksContent(span: TraceSpan, key: string): boolean {
  const parts = span.json(key).node.first().get("parts").items();
  return parts.some((part) => part.get("type").string() === "text" && !part.has("content"));
}

/** Rebuilds what the Anthropic model sends of these messages: the leading system prompts, and then the instructions. */
function arrangePrompt(content: GenAiContent): GenAiContent {
  const { system: prompts, messages } = splitSystem(content.messages);
  // If no message survived the cut, the cut may be inside the system prompts.
  const mayBeCut = content.cut && asObject(asArray(messages[0]?.content)[0]).text === CUT_AFTER;
  return {
    ...content,
    system: content.system && !mayBeCut ? [...prompts, ...content.system] : null,
    messages: markPossibleSummary(mergeConsecutiveMessages(placeSystemMessages(messages))),
  };
}

/** Reads a call that the API refused, from a run's span or from a `chat` span outside a run. Other failures say nothing of thinking. */
function readRefusedCall(span: TraceSpan): ReturnType<SpanFormat["read"]> {
  const exception = span.listEvents().findLast((event) => event.name === "exception");
  const [, model, body] = REFUSAL.exec(exception?.string("exception.message") ?? "") ?? [];
  // An error that came out of a tool is that of another agent, whose own span reports it.
  const isFromTool = exception?.string("exception.stacktrace")?.includes("tool_manager.py");
  if (!model || !body || !mayBeClaude(model) || isFromTool) return null;
  const content = lacksContent(span, RUN_MESSAGES) ? null : readGenAiContent(span, translatePart, RUN_MESSAGES);
  const prompt = content ? arrangePrompt(content) : { system: null, messages: [CUT_MESSAGES], reply: undefined, cut: false };
  const response = rebuildErrorResponse(body, 400, span.context);
  return readPythonCall(span, { ...prompt, model, tools: null, caveats: ["lossy", "signatures"], response });
}

function readChatWithoutMessages(span: TraceSpan): ReturnType<SpanFormat["read"]> {
  if (hasLostOldestAttributes(span)) return DROPPED_MESSAGES;
  const isInRun = span.attributes.has("gen_ai.agent.name");
  if (span.failed && !isInRun) return readRefusedCall(span);
  return span.failed || (isInRun && !span.attributes.has("gen_ai.usage.input_tokens")) ? NO_REPLY : OLD_FORMAT;
}

const isChat = (span: TraceSpan): boolean => (span.string("gen_ai.operation.name") ?? span.name.split(" ")[0]) === "chat";

export const pydanticAi: SpanFormat = {
  id: "pydantic-ai",
  name: "pydantic-ai spans",
  cannotProve: [],
  omissions: [
    {
      advice:
        "No `InstrumentationSettings` makes pydantic-ai log signatures or compaction blocks. Add `logfire.instrument_anthropic()`, which logs the whole request; each call still counts once.",
    },
  ],
  recognises: (span) =>
    span.scope === "pydantic-ai" && !isPendingSpan(span) && (isChat(span) || (span.failed && span.attributes.has(RUN_MESSAGES))),
  modelKeys: ["gen_ai.request.model", "gen_ai.response.model", "gen_ai.provider.name", "gen_ai.system"],
  read(span) {
    if (!isChat(span)) return readRefusedCall(span);
    const content = readGenAiContent(span, translatePart);
    if (!content) return readChatWithoutMessages(span);
    if (lacksContent(span, "gen_ai.input.messages")) return CONTENT_OFF;
    return readPythonCall(span, { ...arrangePrompt(content), tools: readTools(span, content), caveats: ["lossy", "signatures"] });
  },
};
