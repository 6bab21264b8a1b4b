import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { CUT_BEFORE, NOT_LOGGED } from "@/lib/log/masks";
import type { TraceSpan } from "../spans/span";
import { translateToolOutput } from "./ai-sdk";
import { toPlainValue } from "./logged-json";
import { buildUsage, CUT_MESSAGES, makeTextBlock, makeUnsignedThinking, parseToolInput } from "./rebuilt";

/** Translates messages in OpenTelemetry's GenAI conventions, `{role, parts}`, which have no field for a signature. */

/** In a `tool` message, the response is the tool's raw return value. In a user message, it is the blocks that were sent. */
function translateToolResponse(response: Json | undefined, role: Json | undefined): JsonObject {
  if (typeof response === "string" || (role !== "tool" && Array.isArray(response))) return { content: response };
  return translateToolOutput(asObject(response).type === "content" ? asObject(response) : { value: response });
}

/** Turns a part into a block of the Messages API. Returns `[]` for a part that is never sent, so that `flatMap` drops it. */
export type PartTranslator = (part: JsonObject, role: Json | undefined) => JsonObject | [];

export function translateGenAiPart(part: JsonObject, role: Json | undefined): JsonObject | [] {
  const { type, id, name, content } = part;
  switch (type) {
    case "text":
      return content === "" ? [] : makeTextBlock(content);
    case "reasoning":
    case "thinking":
      return makeUnsignedThinking(content);
    case "anthropic_redacted_thinking":
      return { type: "redacted_thinking", data: NOT_LOGGED };
    case "anthropic_compaction":
      return { type: "compaction", content: NOT_LOGGED };
    case "tool_call":
      return {
        type: asString(id)?.startsWith("srvtoolu") ? "server_tool_use" : "tool_use",
        id,
        name,
        input: parseToolInput(part.arguments),
      };
    // A server tool's result is logged in different shapes in a reply and in its replay, so only its id is kept.
    case "tool_call_response":
      if (role === "assistant") return { type: "server_tool_result", tool_use_id: id };
      return { type: "tool_result", tool_use_id: id, ...translateToolResponse(part.response ?? part.result, role) };
    case "custom":
      return part.kind === "anthropic.fallback" ? { type: "fallback" } : [];
    case "source":
    case "tool_approval_request":
    case "tool_approval_response":
      return [];
    default:
      return { ...part, type: asString(type)?.replace(/^anthropic_/, "") };
  }
}

/** Marks the messages as having lost their beginning. The number of messages stays the same, so the paths of the rest do too. */
export function markBeginningCut([first, ...rest]: JsonObject[]): JsonObject[] {
  const kept = first?.role === "user" ? asArray(first.content) : [];
  return [{ role: "user", content: [makeTextBlock(CUT_BEFORE), ...kept] }, ...rest];
}

/**
 * Whether Python's limit on attributes removed some. Logfire's processor forgets the count, but writers set the operation's name
 * before any content, so its absence tells too.
 */
export const hasLostOldestAttributes = (span: TraceSpan): boolean =>
  span.hasLostAttributes || !span.attributes.has("gen_ai.operation.name");

export interface GenAiContent {
  /** Null if a limit cut off or dropped the system prompt. */
  system: Json[] | null;
  messages: JsonObject[];
  /** Undefined if the reply is not logged in full. */
  reply: JsonObject[] | undefined;
  /** A length limit cut at least one of the three. */
  cut: boolean;
}

/** Returns null if the span has no messages. */
export function readGenAiContent(
  span: TraceSpan,
  translatePart: PartTranslator = translateGenAiPart,
  inputKey = "gen_ai.input.messages",
): GenAiContent | null {
  const translateParts = (parts: Json | undefined, role: Json | undefined): JsonObject[] =>
    asArray(parts).flatMap<JsonObject>((part) => translatePart(asObject(part), role));
  const translateMessage = ({ role, parts }: JsonObject): JsonObject => ({
    role: role === "assistant" || role === "system" ? role : "user",
    content: translateParts(parts, role),
  });
  const system = span.json("gen_ai.system_instructions");
  const input = span.json(inputKey);
  const output = span.json("gen_ai.output.messages");
  if (!input.node.isArray) return null;
  const loggedMessages = asArray(toPlainValue(input.node)).map(asObject);
  if (loggedMessages.some(({ parts }) => !Array.isArray(parts))) return null;

  const messages = loggedMessages.map(translateMessage);
  if (input.cut) messages.push({ ...CUT_MESSAGES, content: [makeTextBlock(CUT_MESSAGES.content)] });
  const systemText = system.node.isArray ? null : span.string("gen_ai.system_instructions");
  const systemBlocks = systemText ? [makeTextBlock(systemText)] : translateParts(toPlainValue(system.node), "system");
  const [reply] = output.cut ? [] : asArray(toPlainValue(output.node));
  const mayBeDropped = span.isFromPython && hasLostOldestAttributes(span) && !span.attributes.has("gen_ai.system_instructions");
  return {
    system: system.cut || mayBeDropped ? null : systemBlocks,
    messages,
    reply: reply === undefined ? undefined : translateParts(asObject(reply).parts, "assistant"),
    cut: system.cut || input.cut || output.cut,
  };
}

/** The conventions' names come first, then those that writers used before the conventions had any. */
const CACHE_READ_KEYS = [
  "gen_ai.usage.cache_read.input_tokens",
  "gen_ai.usage.cache_read_input_tokens",
  "gen_ai.usage.details.cache_read_tokens",
];
const CACHE_WRITE_KEYS = [
  "gen_ai.usage.cache_creation.input_tokens",
  "gen_ai.usage.cache_write.input_tokens",
  "gen_ai.usage.cache_creation_input_tokens",
  "gen_ai.usage.details.cache_write_tokens",
];

/** The reply's id, model and usage. */
export function readReplyFields(span: TraceSpan): JsonObject {
  const usage = buildUsage({
    prompt: span.number("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
    output: span.number("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
    read: span.number(...CACHE_READ_KEYS),
    written: span.number(...CACHE_WRITE_KEYS),
    writtenForHour: span.number("anthropic.usage.cache_creation.ephemeral_1h_input_tokens"),
    thinking: span.number("gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.details.thinking_tokens"),
  });
  return { id: span.string("gen_ai.response.id"), model: span.string("gen_ai.response.model"), usage };
}
