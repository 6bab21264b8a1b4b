import { computeShortDigest, maskPath, maskQuery } from "@/lib/credentials/request-head";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { isMasked, NOT_LOGGED } from "@/lib/log/masks";
import { isThinkingPart, type Thought, toThinkingBlock } from "./chat-thinking";

/**
 * Translates the messages and tools of OpenAI's chat shape into the Messages API's blocks. Fields that no gateway sends on, such
 * as a message's `name` or `refusal`, are left out. The functions work on JSON text, which keeps key order and the digits of numbers.
 */

/** A block's members, each as JSON text. */
type Members = Record<string, string | undefined>;

const readIfPresent = (node: JsonNode): string | undefined => (node.exists ? node.text() : undefined);

/** Translates a data URL, a web address or a file's id. A web address gets the type `url`, whose query the import masks. */
function translateSource(address: string): string {
  const [prefix, mediaType] = /^data:([^;,]*)[^,]{0,200},/.exec(address) ?? [];
  if (prefix) return JSON.stringify({ type: "base64", media_type: mediaType, data: address.slice(prefix.length) });
  return JSON.stringify(/^[a-z]+:\/\//i.test(address) ? { type: "url", url: address } : { type: "file", file_id: address });
}

function translatePart(part: JsonNode): Members {
  if (part.isString) return { type: '"text"', text: part.text() };
  const type = part.get("type").string();
  const marker = { cache_control: readIfPresent(part.get("cache_control")) };
  if (type === "text") return { type: '"text"', text: part.get("text").text(), ...marker };
  const image = part.get("image_url", "url").or(part.get("image_url")).string();
  if (image !== null) return { type: '"image"', source: translateSource(image), ...marker };
  const file = part.get("file").any("file_data", "file_id").string();
  if (file !== null) return { type: '"document"', source: translateSource(file), ...marker };
  return Object.fromEntries(part.memberTexts());
}

/** Null, an empty string and an empty list all mean no content. */
function translateParts(content: JsonNode): Members[] {
  const parts = content.isArray ? content.items() : [content];
  return parts.filter((part) => part.exists && part.string() !== "" && !isThinkingPart(part)).map(translatePart);
}

/** A message's own `cache_control` belongs to its last block. */
function writeBlocks(blocks: Members[], message: JsonNode): string[] {
  const last = blocks.at(-1);
  if (last) last.cache_control ??= readIfPresent(message.get("cache_control"));
  return blocks.map((block) => buildObjectText(block));
}

/** A gateway parses the arguments, so their spacing and escapes are no part of the conversation. */
function translateArguments(logged: JsonNode, json: JsonContext): string | undefined {
  const text = logged.string();
  if (text === null) return readIfPresent(logged) ?? "{}";
  if (text.trim() === "") return "{}";
  const parsed = parseJson(text, { limits: json.limits, cache: null });
  if (parsed.isObject) return parsed.text();
  return JSON.stringify(isMasked(JSON.stringify(text)) ? NOT_LOGGED : text);
}

/** LiteLLM lists the calls of the API's own tools, such as web search, among the client's. Only their ids differ. */
function translateToolCall(call: JsonNode, json: JsonContext): Members {
  return {
    type: call.get("id").string()?.startsWith("srvtoolu_") ? '"server_tool_use"' : '"tool_use"',
    id: call.get("id").text(),
    name: call.get("function", "name").text(),
    input: translateArguments(call.get("function", "arguments"), json),
    cache_control: readIfPresent(call.get("cache_control")),
  };
}

/** The chat shape does not keep the order of a reply's blocks, so a reply and its replay both get one order: thinking, text, calls. */
export function translateAssistantContent(message: JsonNode, thoughts: Thought[], json: JsonContext): string {
  const calls = message.get("tool_calls").items();
  // LiteLLM keeps the API's summaries apart, and sends them back at the start of the message.
  const summaries = message.get("provider_specific_fields", "compaction_blocks").items();
  return buildArrayText([
    ...summaries.map((summary) => summary.text()),
    ...thoughts.map((thought) => JSON.stringify(toThinkingBlock(thought))),
    ...writeBlocks(translateParts(message.get("content")), message),
    ...calls.map((call) => buildObjectText(translateToolCall(call, json))),
  ]);
}

export function translateBlocks(message: JsonNode): string[] {
  return writeBlocks(translateParts(message.get("content")), message);
}

export function translateToolResult(message: JsonNode): string {
  const content = message.get("content");
  return buildObjectText({
    type: '"tool_result"',
    tool_use_id: message.any("tool_call_id", "name").text(),
    content: content.isArray
      ? buildArrayText(translateParts(content).map((part) => buildObjectText(part)))
      : readIfPresent(content),
    cache_control: readIfPresent(message.get("cache_control")),
  });
}

/** LiteLLM takes an MCP server as a tool. Its `headers` and `authorization` hold the server's key, and its URL may. */
function translateMcpTool(tool: JsonNode): string {
  const url = tool.any("server_url", "url").string();
  return buildObjectText({
    type: '"mcp"',
    name: tool.any("server_label", "name").text(),
    url: url === null ? undefined : JSON.stringify(maskPath(maskQuery(url, computeShortDigest))),
    allowed_tools: tool.get("allowed_tools").text(),
  });
}

/** A tool that is no function is one of the API's own, such as web search, and stays as it is. */
export function translateTool(tool: JsonNode): string | undefined {
  if (tool.any("server_url", "url").exists || tool.get("type").string() === "mcp") return translateMcpTool(tool);
  const definition = tool.get("function");
  if (!definition.isObject) return tool.text();
  const readOption = (key: string): string | undefined => readIfPresent(tool.get(key).or(definition.get(key)));
  return buildObjectText({
    type: tool.get("type").string() === "function" ? undefined : readIfPresent(tool.get("type")),
    name: definition.get("name").text(),
    description: readIfPresent(definition.get("description")),
    input_schema: readIfPresent(definition.get("parameters")),
    defer_loading: readOption("defer_loading"),
    allowed_callers: readOption("allowed_callers"),
    input_examples: readOption("input_examples"),
    cache_control: readOption("cache_control"),
  });
}
