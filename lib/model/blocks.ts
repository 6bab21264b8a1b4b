import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { EFFORTS, type Effort } from "./api-terms";

/** Small readers for the API's messages, content blocks and tools. */

/**
 * The values of these keys are the user's own data. Inside them, nulls count and a key such as `cache_control` means nothing to
 * the API.
 */
export const OPAQUE_KEYS = new Set(["input", "input_schema", "input_examples"]);

export const getMessages = (body: JsonObject): JsonObject[] => asArray(body.messages).map(asObject);

/** Returns a `content` or `system` value as a list of blocks. A string becomes one text block. */
export function toBlocks(content: Json | undefined): Json[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return isObject(content) ? [content] : asArray(content);
}

/** Collects a block and every object nested in it, except under `OPAQUE_KEYS`. */
export function collectObjects(value: Json | undefined, found: JsonObject[] = []): JsonObject[] {
  if (Array.isArray(value)) for (const member of value) collectObjects(member, found);
  if (!isObject(value)) return found;
  found.push(value);
  for (const key in value) if (!OPAQUE_KEYS.has(key)) collectObjects(value[key], found);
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

/** Reads `output_config.effort` from a request body or from a system-role message. */
export function readEffortSetting(owner: JsonObject): Effort | null {
  return EFFORTS.find((level) => level === asObject(owner.output_config).effort) ?? null;
}

export function getToolName(tool: JsonObject): string {
  return asString(tool.name) ?? asString(tool.mcp_server_name) ?? asString(tool.type) ?? "";
}

export const formatBlockPath = (messageIndex: number, contentIndex: number): string =>
  `messages.${messageIndex}.content.${contentIndex}`;

/** How many characters of a tool's name to show. The tools of one MCP server often differ only at the end of their names. */
export const LONGEST_TOOL_NAME = 128;
