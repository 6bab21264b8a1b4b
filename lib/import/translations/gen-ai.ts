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

function translatePart(part: JsonObject, role: Json | undefined): JsonObject | [] {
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

const translateParts = (parts: Json | undefined, role: Json | undefined): JsonObject[] =>
  asArray(parts).flatMap<JsonObject>((part) => translatePart(asObject(part), role));

function translateMessage({ role, parts }: JsonObject): JsonObject {
  return { role: role === "assistant" || role === "system" ? role : "user", content: translateParts(parts, role) };
}

/** Marks the messages as having lost their beginning. The number of messages stays the same, so the paths of the rest do too. */
export function markBeginningCut([first, ...rest]: JsonObject[]): JsonObject[] {
  const kept = first?.role === "user" ? asArray(first.content) : [];
  return [{ role: "user", content: [makeTextBlock(CUT_BEFORE), ...kept] }, ...rest];
}

export interface GenAiContent {
  /** Null if the system prompt was cut off. */
  system: Json[] | null;
  messages: JsonObject[];
  /** Undefined if the reply is not logged in full. */
  reply: JsonObject[] | undefined;
  /** A length limit cut at least one of the three. */
  cut: boolean;
}

/** Returns null if the span has no messages. */
export function readGenAiContent(span: TraceSpan): GenAiContent | null {
  const system = span.json("gen_ai.system_instructions");
  const input = span.json("gen_ai.input.messages");
  const output = span.json("gen_ai.output.messages");
  if (!input.node.isArray) return null;
  const loggedMessages = asArray(toPlainValue(input.node)).map(asObject);
  if (loggedMessages.some(({ parts }) => !Array.isArray(parts))) return null;

  const messages = loggedMessages.map(translateMessage);
  if (input.cut) messages.push({ ...CUT_MESSAGES, content: [makeTextBlock(CUT_MESSAGES.content)] });
  const systemText = system.node.isArray ? null : span.string("gen_ai.system_instructions");
  const systemBlocks = systemText ? [makeTextBlock(systemText)] : translateParts(toPlainValue(system.node), "system");
  const [reply] = output.cut ? [] : asArray(toPlainValue(output.node));
  return {
    system: system.cut ? null : systemBlocks,
    messages,
    reply: reply === undefined ? undefined : translateParts(asObject(reply).parts, "assistant"),
    cut: system.cut || input.cut || output.cut,
  };
}

/** The reply's id, model and usage. */
export function readReplyFields(span: TraceSpan): JsonObject {
  const usage = buildUsage({
    prompt: span.number("gen_ai.usage.input_tokens"),
    output: span.number("gen_ai.usage.output_tokens"),
    read: span.number("gen_ai.usage.cache_read.input_tokens"),
    written: span.number("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"),
    writtenForHour: span.number("anthropic.usage.cache_creation.ephemeral_1h_input_tokens"),
    thinking: span.number("gen_ai.usage.reasoning.output_tokens"),
  });
  return { id: span.string("gen_ai.response.id"), model: span.string("gen_ai.response.model"), usage };
}
