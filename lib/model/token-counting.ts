import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { collectObjects, isMedia } from "./blocks";

/** Token counting verifies thinking as the Messages API does, but refuses some requests that the Messages API takes. */

/** The members of a body that token counting takes. It refuses any other, such as `max_tokens`, `stream` or `metadata`. */
export const TOKEN_COUNTING_FIELDS: ReadonlySet<string> = new Set([
  "billing_policy",
  "cache_control",
  "compaction",
  "context_management",
  "mcp_servers",
  "messages",
  "model",
  "output_config",
  "output_format",
  "resumption",
  "speed",
  "system",
  "thinking",
  "tool_choice",
  "tools",
]);

/** The advisor is a server tool too, and the only one that token counting takes. */
const UNCOUNTABLE_TOOL = /^(?:web_search|web_fetch|code_execution|tool_search_tool)_/;

/** Lists the types of the server tools that token counting refuses, such as `web_search_20250305`. */
export function listUncountableTools(tools: Json | undefined): string[] {
  return asArray(tools)
    .map((tool) => asString(asObject(tool).type) ?? "")
    .filter((type) => UNCOUNTABLE_TOOL.test(type));
}

/** The SDK's types allow `mcp_servers` in a token count, but the API refuses the MCP connector there. */
export function usesMcpConnector({ mcp_servers, tools }: JsonObject): boolean {
  return asArray(mcp_servers).length > 0 || asArray(tools).some((tool) => asObject(tool).type === "mcp_toolset");
}

/** Finds an image or a document, at any depth, that is given by its address. Token counting takes only their bytes. */
export function findUncountableSource(messages: Json | undefined): "url" | "file" | undefined {
  return collectObjects(messages)
    .filter(isMedia)
    .map(({ source }) => asObject(source).type)
    .find((type) => type === "url" || type === "file");
}
