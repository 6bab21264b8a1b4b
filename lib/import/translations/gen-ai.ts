import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { CUT_BEFORE, NOT_LOGGED } from "@/lib/log/masks";
import type { TraceSpan } from "../spans/span";
import { resultOf } from "./ai-sdk";
import { plainValue } from "./logged-json";
import { CUT_MESSAGES, textBlock, toolInput, unsignedThinking, usageOf } from "./rebuilt";

/** OpenTelemetry's form of messages for generative AI, which has no place for a signature. */

/** A `tool` message holds what a tool returned, and a user's the blocks that were sent. */
function responseOf(response: Json | undefined, role: Json | undefined): JsonObject {
  if (typeof response === "string" || (role !== "tool" && Array.isArray(response))) return { content: response };
  return resultOf(asObject(response).type === "content" ? asObject(response) : { value: response });
}

function blockOf(part: JsonObject, role: Json | undefined): JsonObject | [] {
  const { type, id, name, content } = part;
  switch (type) {
    case "text":
      return content === "" ? [] : textBlock(content);
    case "reasoning":
    case "thinking":
      return unsignedThinking(content);
    case "anthropic_redacted_thinking":
      return { type: "redacted_thinking", data: NOT_LOGGED };
    case "anthropic_compaction":
      return { type: "compaction", content: NOT_LOGGED };
    case "tool_call":
      return {
        type: asString(id)?.startsWith("srvtoolu") ? "server_tool_use" : "tool_use",
        id,
        name,
        input: toolInput(part.arguments),
      };
    // A reply and its replay hold a server tool's result in two shapes.
    case "tool_call_response":
      if (role === "assistant") return { type: "server_tool_result", tool_use_id: id };
      return { type: "tool_result", tool_use_id: id, ...responseOf(part.response ?? part.result, role) };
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

const blocksOf = (parts: Json | undefined, role: Json | undefined): JsonObject[] =>
  asArray(parts).flatMap<JsonObject>((part) => blockOf(asObject(part), role));

function messageOf({ role, parts }: JsonObject): JsonObject {
  return { role: role === "assistant" || role === "system" ? role : "user", content: blocksOf(parts, role) };
}

/** Marks the messages as lacking their beginning. Their number stays, and so do the paths of the rest. */
export function cutBefore([first, ...rest]: JsonObject[]): JsonObject[] {
  const kept = first?.role === "user" ? asArray(first.content) : [];
  return [{ role: "user", content: [textBlock(CUT_BEFORE), ...kept] }, ...rest];
}

export interface GenAiContent {
  /** Null where it is cut off. */
  system: Json[] | null;
  messages: JsonObject[];
  /** Undefined where it is not logged whole. */
  reply: JsonObject[] | undefined;
  cut: boolean;
}

/** Null where the span has no messages. */
export function contentOf(span: TraceSpan): GenAiContent | null {
  const [system, input, output] = ["system_instructions", "input.messages", "output.messages"].map((name) =>
    span.json(`gen_ai.${name}`),
  );
  if (!system || !output || !input?.node.isArray) return null;
  const listed = asArray(plainValue(input.node)).map(asObject);
  if (listed.some(({ parts }) => !Array.isArray(parts))) return null;
  const plainSystem = system.node.isArray ? null : span.string("gen_ai.system_instructions");
  const [reply] = output.cut ? [] : asArray(plainValue(output.node));
  return {
    system: system.cut ? null : plainSystem ? [textBlock(plainSystem)] : blocksOf(plainValue(system.node), "system"),
    messages: [...listed.map(messageOf), ...(input.cut ? [{ ...CUT_MESSAGES, content: [textBlock(CUT_MESSAGES.content)] }] : [])],
    reply: reply === undefined ? undefined : blocksOf(asObject(reply).parts, "assistant"),
    cut: system.cut || input.cut || output.cut,
  };
}

/** The fields of the reply beside its content. */
export function replyFieldsOf(span: TraceSpan): JsonObject {
  const usage = usageOf({
    prompt: span.number("gen_ai.usage.input_tokens"),
    output: span.number("gen_ai.usage.output_tokens"),
    read: span.number("gen_ai.usage.cache_read.input_tokens"),
    written: span.number("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"),
    writtenForHour: span.number("anthropic.usage.cache_creation.ephemeral_1h_input_tokens"),
    thinking: span.number("gen_ai.usage.reasoning.output_tokens"),
  });
  return { id: span.string("gen_ai.response.id"), model: span.string("gen_ai.response.model"), usage };
}
