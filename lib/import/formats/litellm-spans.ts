import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import { rebuildErrorResponse } from "../api/failure";
import type { RawResponse } from "../call";
import type { TraceSpan } from "../spans/span";
import { translateChatRequest } from "../translations/chat";
import { toPlainValue } from "../translations/logged-json";
import { buildCall, buildReply, buildUsage, CUT_MESSAGES, type RebuiltCall } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";

/**
 * Reads the spans of LiteLLM's `otel` callback, in its proxy or its library. They look like GenAI spans, but a message's `parts`
 * are its content as the client sent it, so the span's call type decides their shape:
 *
 *     completion, acompletion   OpenAI's chat shape, without `thinking_blocks`
 *     anthropic_messages        the Messages API's blocks, with signatures, but without `system` and `tools`
 *
 * The child span `raw_gen_ai_request` is a second record of the call, and is not read. It lacks the request for a stream, for
 * `anthropic_messages` and for Converse, and a refused call has none, so it could not be compared with the request that broke.
 */

const CHAT_CALL_TYPES = ["completion", "acompletion"];
const MESSAGES_CALL_TYPE = "anthropic_messages";
const RECORD_UPSTREAM = "point LiteLLM's `api_base` for Claude at `prefixscope record`";

const MESSAGE_LOGGING_OFF: UnreadableCall = {
  problem:
    "LiteLLM leaves out the messages. Turn off `turn_off_message_logging`, and leave the otel callback's `message_logging` on.",
};
const OTHER_ROUTE: UnreadableCall = {
  problem: `LiteLLM's spans are read for /chat/completions and /v1/messages only. To log its other routes, ${RECORD_UPSTREAM}.`,
};

type Request = Omit<RebuiltCall, "model" | "response">;

/** LiteLLM logs string content as the part `{type: "text", content}`, and leaves the items of a list as they are. */
function restoreContent(parts: Json | undefined): JsonObject[] {
  return asArray(parts)
    .map(asObject)
    .flatMap<JsonObject>((part) => {
      const isFromString = part.type === "text" && part.text === undefined;
      if (!isFromString) return part;
      return part.content === "" ? [] : { type: "text", text: part.content };
    });
}

function restoreMessage(logged: Json): JsonObject {
  const { role, parts, tool_calls, tool_call_id } = asObject(logged);
  return { role, content: restoreContent(parts), tool_calls, tool_call_id };
}

/** Returns null if a limit may have cut a tool. A tool that is no function is never logged, and leaves its number unused. */
function readFunctions(span: TraceSpan): JsonObject[] | null {
  const prefixes = [...span.attributes.keys()].flatMap((key) => /^(llm\.request\.functions\.\d+)\.name$/.exec(key)?.[1] ?? []);
  if (span.hasLostAttributes || prefixes.some((prefix) => span.json(`${prefix}.parameters`).cut)) return null;
  return prefixes.map((prefix) => ({
    type: "function",
    function: {
      name: span.string(`${prefix}.name`),
      description: span.string(`${prefix}.description`) || null,
      parameters: toPlainValue(span.json(`${prefix}.parameters`).node),
    },
  }));
}

function rebuildChatRequest(span: TraceSpan, chatMessages: JsonObject[]): Request {
  const functions = readFunctions(span);
  const chatBody = parseJson(JSON.stringify({ tools: functions, messages: chatMessages }), span.context);
  const { body } = translateChatRequest(chatBody, span.failed, span.context);
  const { system, tools, messages, ...settings } = asObject(toPlainValue(body));
  return {
    settings,
    system: asArray(system),
    tools: functions && asArray(tools),
    messages: asArray(messages).map(asObject),
    caveats: ["thinking_removed"],
  };
}

/** The span's own counts say nothing of the cache. LiteLLM's whole usage is logged beside them, as Python prints a dict. */
function readUsage(span: TraceSpan): JsonObject | undefined {
  const printed = span.string("metadata.usage_object") ?? "";
  const readCount = (key: string): number | null => Number(new RegExp(`'${key}': (\\d+)`).exec(printed)?.[1]) || null;
  return buildUsage({
    prompt: span.number("gen_ai.usage.input_tokens"),
    output: span.number("gen_ai.usage.output_tokens"),
    read: readCount("cache_read_input_tokens") ?? readCount("cached_tokens"),
    written: readCount("cache_creation_input_tokens"),
    writtenForHour: readCount("ephemeral_1h_input_tokens"),
  });
}

/** A reply's span has its joined text, but neither its thinking nor the ids of its tool calls. */
function readResponse(span: TraceSpan): RawResponse | null {
  const error = span.string("error.message");
  if (error !== null) return rebuildErrorResponse(error, span.number("error.code"), span.context);
  if (span.failed) return span.readFailure();
  const [reply] = asArray(toPlainValue(span.json("gen_ai.output.messages").node));
  const content = restoreContent(asObject(reply).parts);
  const fields = { id: span.string("gen_ai.response.id"), content: content.length > 0 ? content : null, usage: readUsage(span) };
  return buildReply(fields, span.context);
}

export const litellmSpans: SpanFormat = {
  id: "litellm-spans",
  name: "LiteLLM spans",
  cannotProve: [],
  omissions: [
    {
      mark: "thinking_removed",
      advice: `LiteLLM's spans leave out the \`thinking_blocks\` of a chat completion, whatever its settings. To log what Claude gets, ${RECORD_UPSTREAM}.`,
    },
    {
      mark: "system",
      advice: `LiteLLM's spans of /v1/messages leave out the system prompt and the tools, whatever its settings. To log what Claude gets, ${RECORD_UPSTREAM}.`,
    },
  ],
  recognises: (span) => span.scope === "litellm" && [...span.attributes.keys()].some((key) => key.startsWith("llm.")),
  modelKeys: ["gen_ai.request.model", "gen_ai.response.model"],
  read(span) {
    const callType = span.string("llm.request.type");
    // This is `raw_gen_ai_request`, under that name or one that the client chose.
    if (callType === null) return null;
    const isChat = CHAT_CALL_TYPES.includes(callType);
    if (!isChat && callType !== MESSAGES_CALL_TYPE) return OTHER_ROUTE;
    const { node, cut } = span.json("gen_ai.input.messages");
    const messages = asArray(toPlainValue(node)).map(restoreMessage);
    const isRedacted = asString(asObject(asArray(messages[0]?.content)[0]).text) === "redacted-by-litellm";
    if (!node.isArray || isRedacted) return MESSAGE_LOGGING_OFF;
    const request = isChat ? rebuildChatRequest(span, messages) : { system: null, tools: null, messages, caveats: [] };
    const call = buildCall(
      {
        ...request,
        model: span.string("gen_ai.request.model")?.replace(/^(?:converse|invoke)\//, "") ?? null,
        // The limit that cut the messages may have cut the system prompt, and a tool's description.
        ...(cut && { tools: null, messages: [...request.messages, CUT_MESSAGES] }),
        ...(cut && request.messages.length === 0 && { system: null }),
        caveats: [...request.caveats, "translated", "settings", !span.failed && "sketched_reply", cut && "length_limit"],
        response: readResponse(span),
      },
      span.context,
    );
    // In a proxy, the agent is the proxy's client, which can be in any language.
    const userAgent = span.string("metadata.user_agent");
    return userAgent ? { ...call, headers: new Map([["user-agent", userAgent]]) } : call;
  },
};
