import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { findRealValue } from "@/lib/log/masks";
import { EFFORTS } from "@/lib/model/api-terms";
import { CHAT_LAYOUT_KEY, type ChatLayout, type ThinkingField } from "@/lib/model/chat-shape";
import { translateAssistantContent, translateBlocks, translateTool, translateToolResult } from "./chat-content";
import { findThoughts } from "./chat-thinking";

/**
 * Translates a request in OpenAI's chat shape into the Messages API's, so that the rest of the code knows only one shape:
 *
 *     {"role": "system", "content": "Be brief."}                     system.0
 *     {"role": "user", "content": "Hi"}                              messages.0
 *     {"role": "assistant", "thinking_blocks": […], "tool_calls": […]}   messages.1, with thinking and tool_use blocks
 *     {"role": "tool", "tool_call_id": "toolu_1", "content": "42"}   messages.2, a user message with one tool_result
 *
 * The result is not what the API got, since each gateway translates in its own way. It only has to change when the client's
 * conversation changes. So a later system message stays in its place, although a gateway may move it into `system`.
 *
 * Invariant: after the opening system messages, each message becomes exactly one message. With `ChatLayout`, every stored index
 * can be turned back into the client's.
 */

/** An allow-list, because a gateway's own settings can hold keys under any name, as in `provider` or `user_config`. */
const KEPT_SETTINGS = [
  "stream",
  "temperature",
  "top_p",
  "top_k",
  "thinking",
  "reasoning",
  "reasoning_effort",
  "context_management",
  "cache_control",
  "response_format",
];
const CHAT_ONLY_SETTINGS = ["max_completion_tokens", "stream_options", "response_format", "reasoning_effort", "reasoning"];
const CHAT_ONLY_FIELDS = ["tool_calls", "tool_call_id", "thinking_blocks", "reasoning_details", "reasoning_content"];
const TOOL_CHOICES = new Map<string | null, string>([
  ["auto", "auto"],
  ["none", "none"],
  ["required", "any"],
]);

const isSystemMessage = (message: JsonNode): boolean => ["system", "developer"].includes(message.get("role").string() ?? "");

function isChatOnlyMessage(message: JsonNode): boolean {
  if (message.any(...CHAT_ONLY_FIELDS).exists || message.get("role").string() === "developer") return true;
  const parts = message.get("content").items();
  return parts.some((part) => part.has("image_url"));
}

/** Whether a body has something that only the Messages API's shape has. */
export function hasMessagesApiFields(body: JsonNode): boolean {
  return body.any("system", "anthropic_version").exists || body.get("tools").first().has("input_schema");
}

/** Whether a body has something that only the chat shape has. A plain question looks the same in both shapes. */
export function isChatRequest(body: JsonNode): boolean {
  if (body.get("tools").first().has("function") || body.any(...CHAT_ONLY_SETTINGS).exists) return true;
  return body.get("messages").items().some(isChatOnlyMessage);
}

/** Whether the system prompt is the first message, where the Messages API refuses it. */
export function opensWithSystemPrompt(body: JsonNode): boolean {
  const first = body.get("messages").first();
  return isSystemMessage(first) && translateBlocks(first).length > 0;
}

function translateToolChoice(choice: JsonNode): string | undefined {
  const name = choice.get("function", "name").string();
  const type = name === null ? TOOL_CHOICES.get(choice.string()) : "tool";
  return type && JSON.stringify({ type, name: name ?? undefined });
}

/** A gateway makes the effort, or a thinking budget, of this setting. A change to either rewrites the prompt cache. */
function translateEffort(setting: JsonNode): string | undefined {
  const effort = EFFORTS.find((level) => level === setting.string());
  return effort && JSON.stringify({ effort });
}

function translateOtherMessage(message: JsonNode): string {
  const role = message.get("role").string();
  const blocks = role === "tool" || role === "function" ? [translateToolResult(message)] : translateBlocks(message);
  return buildObjectText({ role: isSystemMessage(message) ? '"system"' : '"user"', content: buildArrayText(blocks) });
}

/** The session id that LiteLLM or OpenRouter takes in the body. */
export function readChatSession(body: JsonNode): string | null {
  const owners = [body, body.get("extra_body")].flatMap((owner) => [owner, owner.get("metadata")]);
  return findRealValue(owners.map((owner) => owner.any("session_id", "litellm_session_id").string()));
}

export interface TranslatedChatRequest {
  body: JsonNode;
  hasSignatures: boolean;
}

/**
 * The API refuses thinking that has no signature. So unless the call `mayBeRefused`, the gateway left such thinking out, and it is
 * left out here too.
 */
export function translateChatRequest(body: JsonNode, mayBeRefused: boolean, json: JsonContext): TranslatedChatRequest {
  const all = body.get("messages").items();
  const firstOther = all.findIndex((message) => !isSystemMessage(message));
  const opening = firstOther < 0 ? all : all.slice(0, firstOther);
  let thinkingField: ThinkingField | undefined;
  let hasSignatures = false;
  const messages = all.slice(opening.length).map((message) => {
    if (message.get("role").string() !== "assistant") return translateOtherMessage(message);
    const { field = thinkingField, thoughts = [] } = findThoughts(message) ?? {};
    thinkingField = field;
    const signed = thoughts.filter(({ signature }) => signature !== "");
    hasSignatures ||= signed.length > 0;
    const content = translateAssistantContent(message, mayBeRefused ? thoughts : signed, json);
    return buildObjectText({ role: '"assistant"', content });
  });

  const systemBlocks = opening.map(translateBlocks);
  const layout: ChatLayout = { systemBlocks: systemBlocks.map((blocks) => blocks.length), thinkingField };
  const tools = body.get("tools").items().map(translateTool);
  const readSetting = (key: string): JsonNode => body.get("extra_body", key).or(body.get(key));
  const settings = KEPT_SETTINGS.filter((key) => readSetting(key).exists);
  const text = buildObjectText({
    model: body.get("model").text(),
    max_tokens: body.any("max_completion_tokens", "max_tokens").text(),
    ...Object.fromEntries(settings.map((key) => [key, readSetting(key).text()])),
    output_config:
      readSetting("output_config").text() ??
      translateEffort(readSetting("reasoning_effort").or(readSetting("reasoning").get("effort"))),
    tool_choice: translateToolChoice(body.get("tool_choice")),
    [CHAT_LAYOUT_KEY]: JSON.stringify(layout),
    // LiteLLM passes a `system` setting on, unless a system message replaces it.
    system: systemBlocks.flat().length > 0 ? buildArrayText(systemBlocks.flat()) : readSetting("system").text(),
    tools: tools.length > 0 ? buildArrayText(tools) : undefined,
    messages: buildArrayText(messages),
  });
  return { body: parseJson(text, json), hasSignatures };
}
