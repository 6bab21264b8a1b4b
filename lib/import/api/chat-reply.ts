import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildObjectText } from "@/lib/json/text";
import { translateAssistantContent } from "../translations/chat-content";
import { findThoughts, hasReasoningText } from "../translations/chat-thinking";
import type { ReplyBody } from "./stream";

/** Translates a chat completion, or a gateway's error, into the Messages API's reply. Only the first choice is read. */

const STOP_REASONS = new Map<string | null, string>([
  ["stop", "end_turn"],
  ["length", "max_tokens"],
  ["tool_calls", "tool_use"],
  ["function_call", "tool_use"],
  ["content_filter", "refusal"],
]);

export const isChatReply = (body: JsonNode): boolean => body.get("choices").isArray;

/** In OpenAI's shape `prompt_tokens` includes the cached tokens. If it is less than those, this gateway's count does not. */
export function translateChatUsage(usage: JsonNode): string | undefined {
  const prompt = usage.get("prompt_tokens").number();
  const output = usage.get("completion_tokens").number();
  if (prompt === null || output === null) return undefined;
  const details = usage.get("prompt_tokens_details");
  const read = usage.get("cache_read_input_tokens").or(details.get("cached_tokens")).number() ?? 0;
  const writtenInDetails = details.any("cache_creation_tokens", "cache_write_tokens");
  const written = usage.get("cache_creation_input_tokens").or(writtenInDetails).number() ?? 0;
  return buildObjectText({
    input_tokens: String(prompt < read + written ? prompt : prompt - read - written),
    cache_read_input_tokens: String(read),
    cache_creation_input_tokens: String(written),
    cache_creation: details.get("cache_creation_token_details").text(),
    output_tokens: String(output),
    inference_geo: usage.get("inference_geo").text(),
    speed: usage.get("speed").text(),
  });
}

/**
 * A gateway that has begun to answer sends an error with the status 200, and puts the real status in `code`. What stands beside
 * `error`, such as OpenRouter's `user_id`, is not kept.
 */
export function translateChatError(error: JsonNode): ReplyBody {
  const code = error.get("code").number() ?? Number(error.get("code").string());
  const status = Number.isInteger(code) && code >= 400 && code < 600 ? code : undefined;
  return { text: buildObjectText({ type: '"error"', error: error.text() }), partial: false, status };
}

export function translateChatReply(body: JsonNode, json: JsonContext): ReplyBody {
  const choice = body.get("choices").first();
  const message = choice.get("message");
  // LiteLLM repeats a reply's thinking in `provider_specific_fields`, but does not read it from there in a request.
  const { thoughts = [] } = findThoughts(message) ?? findThoughts(message.get("provider_specific_fields")) ?? {};
  const signed = thoughts.filter(({ signature }) => signature !== "");
  const content = message.isObject ? translateAssistantContent(message, signed, json) : undefined;
  const error = body.get("error").or(choice.get("error"));
  if (error.exists && (content ?? "[]") === "[]") return translateChatError(error);

  const stopReason = STOP_REASONS.get(choice.get("finish_reason").string());
  const text = buildObjectText({
    id: body.get("id").string() ? body.get("id").text() : undefined,
    type: '"message"',
    role: '"assistant"',
    model: body.get("model").string() ? body.get("model").text() : undefined,
    content,
    stop_reason: stopReason && JSON.stringify(stopReason),
    usage: translateChatUsage(body.get("usage")),
  });
  const reasoningTokens = body.get("usage", "completion_tokens_details", "reasoning_tokens").number() ?? 0;
  const hasThought = thoughts.length > 0 || hasReasoningText(message) || reasoningTokens > 0;
  const withoutSignatures = hasThought ? "unsigned" : "none";
  // The client may continue with any of several choices, so the first cannot be held against its replay.
  const partial = error.exists || body.get("choices").items().length > 1;
  return { text, partial, chatThinking: signed.length > 0 ? "signed" : withoutSignatures };
}
