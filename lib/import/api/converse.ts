import type { JsonObject } from "@/lib/base/json";
import { sumBy } from "@/lib/base/maps";
import { type JsonNode, parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { NO_LIMITS } from "@/lib/log/limits";

/**
 * Translates Bedrock's Converse API into the Messages API, so that the rest of the code knows only one shape. Each block maps to
 * exactly one block: `{"text":"Hi"}` becomes `{"type":"text","text":"Hi"}`. A block with no counterpart keeps its content.
 *
 * The functions work on JSON text, which keeps the key order and the digits of numbers.
 */

type Members = Record<string, string | undefined>;

/** A block of a Converse message has one of these members, where a Messages API block has a `type`. */
export const CONVERSE_BLOCK_KINDS = [
  "text",
  "image",
  "document",
  "video",
  "audio",
  "toolUse",
  "toolResult",
  "guardContent",
  "cachePoint",
  "reasoningContent",
  "citationsContent",
  "searchResult",
  "toolAddition",
  "toolRemoval",
];

const buildTypedObject = (type: string, members: Members): string => buildObjectText({ type: JSON.stringify(type), ...members });

function translateMedia(type: string, media: JsonNode): string {
  const bytes = media.get("source", "bytes");
  if (!bytes.exists) return buildTypedObject(type, Object.fromEntries(media.memberTexts()));
  const format = media.get("format").string();
  const mediaType = JSON.stringify(`${type === "image" ? "image" : "application"}/${format}`);
  return buildTypedObject(type, {
    source: buildTypedObject("base64", { media_type: mediaType, data: bytes.text() }),
    title: media.get("name").text(),
    context: media.get("context").text(),
    citations: media.get("citations").text(),
  });
}

function translateReasoning(reasoning: JsonNode): string {
  if (reasoning.get("redactedContent").exists)
    return buildTypedObject("redacted_thinking", { data: reasoning.get("redactedContent").text() });
  const thought = reasoning.get("reasoningText");
  return buildTypedObject("thinking", {
    thinking: thought.get("text").text() ?? '""',
    signature: thought.get("signature").text(),
  });
}

function translateBlock(block: JsonNode): string | undefined {
  const members = [...block.members()].filter(([, member]) => member.exists);
  const [kind, value] = members.find(([key]) => CONVERSE_BLOCK_KINDS.includes(key)) ?? members[0] ?? [];
  if (kind === undefined || value === undefined) return block.text();
  switch (kind) {
    case "text":
      return buildTypedObject("text", { text: value.text() });
    case "reasoningContent":
      return translateReasoning(value);
    case "toolUse":
      return buildTypedObject("tool_use", {
        id: value.get("toolUseId").text(),
        name: value.get("name").text(),
        input: value.get("input").text(),
      });
    case "toolResult":
      return buildTypedObject("tool_result", {
        tool_use_id: value.get("toolUseId").text(),
        content: translateList(value.get("content")),
        is_error: value.get("status").string() === "error" ? "true" : undefined,
      });
    case "toolSpec":
      return buildObjectText([...value.members()].map(translateToolMember));
    case "image":
    case "document":
      return translateMedia(kind, value);
    default:
      return buildTypedObject(kind, { [kind]: value.text() });
  }
}

function translateToolMember([key, value]: [string, JsonNode]): [string, string | undefined] {
  return key === "inputSchema" ? ["input_schema", value.get("json").text()] : [key, value.text()];
}

/** Translates a list of blocks or tools. A `cachePoint` item becomes `cache_control` on the item before it. */
function translateItems(list: JsonNode): (string | undefined)[] {
  const texts: (string | undefined)[] = [];
  for (const item of list.items()) {
    const previous = texts.at(-1);
    if (!item.get("cachePoint").exists) texts.push(translateBlock(item));
    else if (previous?.startsWith('{"')) {
      const marker = buildTypedObject("ephemeral", { ttl: item.get("cachePoint", "ttl").text() });
      texts[texts.length - 1] = `${previous.slice(0, -1)},"cache_control":${marker}}`;
    }
  }
  return texts;
}

function translateList(list: JsonNode): string | undefined {
  return list.isArray ? buildArrayText(translateItems(list)) : list.text();
}

function translateToolChoice(choice: JsonNode): string | undefined {
  const [kind, value] = [...choice.members()][0] ?? [];
  return kind === undefined ? undefined : buildTypedObject(kind, { name: value?.get("name").text() });
}

/** Recognises a Converse request by its own parameters, or by a first block without the `type` that the Messages API requires. */
export function isConverseRequest(body: JsonNode): boolean {
  if (body.any("inferenceConfig", "toolConfig", "additionalModelRequestFields").exists) return true;
  const block = body.get("messages").first().get("content").first();
  return !block.has("type") && block.any(...CONVERSE_BLOCK_KINDS).exists;
}

/**
 * Copies Converse's `outputConfig.effort` to `output_config.effort`. The original stays too, so that `repair` can put it back.
 */
function translateEffort(body: JsonNode): Members {
  const effort = body.get("outputConfig", "effort");
  const config = body.get("additionalModelRequestFields", "output_config");
  if (!effort.exists || config.get("effort").exists) return {};
  return {
    output_config: buildObjectText(config.memberTexts().set("effort", effort.text())),
    outputConfig: body.get("outputConfig").text(),
  };
}

/**
 * `toolConfig` cannot hold Anthropic's own tools, such as `bash`. They go into the additional fields, and the model gets both lists.
 */
function joinToolLists(body: JsonNode): Members {
  const custom = body.get("toolConfig", "tools");
  const additional = body.get("additionalModelRequestFields", "tools");
  if (!custom.isArray || !additional.isArray) return {};
  return { tools: buildArrayText([...translateItems(custom), ...additional.items().map((tool) => tool.text())]) };
}

export function translateConverseRequest(body: JsonNode): string {
  const config = body.get("inferenceConfig");
  const system = body.get("system");
  const messages = body.get("messages").items();
  return buildObjectText({
    model: body.get("modelId").text(),
    max_tokens: config.get("maxTokens").text(),
    temperature: config.get("temperature").text(),
    top_p: config.get("topP").text(),
    stop_sequences: config.get("stopSequences").text(),
    system: system.items().length > 0 ? translateList(system) : undefined,
    tools: translateList(body.get("toolConfig", "tools")),
    tool_choice: translateToolChoice(body.get("toolConfig", "toolChoice")),
    ...Object.fromEntries(body.get("additionalModelRequestFields").memberTexts()),
    ...joinToolLists(body),
    ...translateEffort(body),
    messages: buildArrayText(
      messages.map((message) =>
        buildObjectText({ role: message.get("role").text(), content: translateList(message.get("content")) }),
      ),
    ),
  });
}

/** Like `translateConverseRequest`, for a body that is already parsed. */
export function translateParsedConverseRequest(body: JsonObject): JsonObject {
  return JSON.parse(translateConverseRequest(parseJson(JSON.stringify(body), { limits: NO_LIMITS, cache: null })));
}

export function isConverseReply(body: JsonNode): boolean {
  return body.get("output", "message").isObject;
}

function translateCacheWrites(details: JsonNode): string | undefined {
  if (!details.first().exists) return undefined;
  const sumTokens = (ttl: string): string => {
    const entries = details.items().filter((entry) => entry.get("ttl").string() === ttl);
    return String(sumBy(entries, (entry) => entry.get("inputTokens").number() ?? 0));
  };
  return buildObjectText({ ephemeral_5m_input_tokens: sumTokens("5m"), ephemeral_1h_input_tokens: sumTokens("1h") });
}

export function translateConverseReply(body: JsonNode): string {
  const usage = body.get("usage");
  const counts = buildObjectText({
    input_tokens: usage.get("inputTokens").text(),
    cache_creation_input_tokens: usage.get("cacheWriteInputTokens").text(),
    cache_read_input_tokens: usage.get("cacheReadInputTokens").text(),
    cache_creation: translateCacheWrites(usage.get("cacheDetails")),
    output_tokens: usage.get("outputTokens").text(),
  });
  return buildTypedObject("message", {
    ...Object.fromEntries(body.get("additionalModelResponseFields").memberTexts()),
    role: '"assistant"',
    content: translateList(body.get("output", "message", "content")),
    stop_reason: body.get("stopReason").text(),
    usage: usage.isObject ? counts : undefined,
  });
}
