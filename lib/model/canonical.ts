import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { blocksOf, OPAQUE_KEYS } from "./blocks";

/**
 * Equality, defined once: two pieces of a prefix are the same to the API if their canonical forms are the same JSON.
 * Unknown fields and block types are kept, and so compared.
 */

const TOOL_DEFAULTS: JsonObject = {
  type: "custom",
  strict: false,
  defer_loading: false,
  description: "",
  input_examples: [],
  allowed_callers: ["direct"],
};

function sortKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortKeys(value[key] ?? null)]));
}

function isEmptyList(value: Json): boolean {
  return Array.isArray(value) && value.length === 0;
}

/** One field of an API object; undefined where it counts as absent. */
function canonicalField(owner: JsonObject, key: string, value: Json): Json | undefined {
  if (value === null || key === "cache_control" || key === "caller") return undefined;
  if (OPAQUE_KEYS.has(key)) return sortKeys(value);
  if (key === "citations" && isEmptyList(value)) return undefined;
  if (key === "is_error" && value === false) return undefined;
  if (key === "trigger" && owner.type === "fallback") return undefined;
  if (key === "text" && owner.type === "text" && typeof value === "string") return value.trim();
  if (key === "definition" && owner.type === "tool_definition") return canonicalTool(value);
  // The API compares the bytes behind a URL, which a log cannot show.
  if (key === "source" && isObject(value) && value.type === "url") return canonical({ ...value, url: null });
  if (key === "content" && (owner.type === "tool_result" || owner.type === "mcp_tool_result") && !isObject(value)) {
    const blocks = canonicalBlocks(value);
    return blocks.length > 0 ? blocks : undefined;
  }
  return canonical(value);
}

export function canonical(value: Json): Json {
  if (Array.isArray(value)) return value.map(canonical);
  if (!isObject(value)) return value;
  const fields: [string, Json][] = [];
  for (const key of Object.keys(value).sort()) {
    const field = canonicalField(value, key, value[key] ?? null);
    if (field !== undefined) fields.push([key, field]);
  }
  return Object.fromEntries(fields);
}

export function isBlankText(block: Json): boolean {
  return isObject(block) && block.type === "text" && typeof block.text === "string" && block.text.trim() === "";
}

export function canonicalBlocks(content: Json | undefined): Json[] {
  return blocksOf(content)
    .filter((block) => !isBlankText(block))
    .map(canonical);
}

export function canonicalTool(tool: Json): Json {
  const fields = canonical(tool);
  if (!isObject(fields)) return fields;
  const isDefault = (key: string): boolean =>
    Object.hasOwn(TOOL_DEFAULTS, key) && JSON.stringify(fields[key]) === JSON.stringify(TOOL_DEFAULTS[key]);
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !isDefault(key)));
}

export function isAttributionBlock(block: Json | undefined): boolean {
  return isObject(block) && typeof block.text === "string" && block.text.startsWith("x-anthropic-billing-header:");
}
