import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { EFFORTS, type Effort } from "./vocabulary";

/** The shapes of the API's content. */

/** These hold the user's own data, in which every key and null counts and no key has the API's meaning. */
export const OPAQUE_KEYS = new Set(["input", "input_schema", "input_examples"]);

export const messagesIn = (body: JsonObject): JsonObject[] => asArray(body.messages).map(asObject);

/** `content` or `system` as a list of blocks: a string is one text block. */
export function blocksOf(content: Json | undefined): Json[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return isObject(content) ? [content] : asArray(content);
}

/** Every API object inside a block, the block included. The user's own data is not searched. */
export function objectsIn(value: Json | undefined, found: JsonObject[] = []): JsonObject[] {
  if (Array.isArray(value)) for (const member of value) objectsIn(member, found);
  if (!isObject(value)) return found;
  found.push(value);
  for (const key in value) if (!OPAQUE_KEYS.has(key)) objectsIn(value[key], found);
  return found;
}

export function isMedia(block: Json | undefined): boolean {
  return isObject(block) && (block.type === "image" || block.type === "document");
}

const TOOL_CALLS = new Set(["tool_use", "server_tool_use", "mcp_tool_use"]);

export function isToolCall(type: string): boolean {
  return TOOL_CALLS.has(type);
}

export function isThinking(block: Json): boolean {
  const { type } = asObject(block);
  return type === "thinking" || type === "redacted_thinking";
}

export function effortIn(owner: JsonObject): Effort | null {
  return EFFORTS.find((level) => level === asObject(owner.output_config).effort) ?? null;
}

export function toolNameOf(tool: JsonObject): string {
  return asString(tool.name) ?? asString(tool.mcp_server_name) ?? asString(tool.type) ?? "";
}

export const blockPath = (messageIndex: number, contentIndex: number): string =>
  `messages.${messageIndex}.content.${contentIndex}`;

/** Show this much of a tool's name: those of one MCP server differ only at their ends. */
export const LONGEST_TOOL_NAME = 128;
