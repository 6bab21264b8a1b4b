import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { OPAQUE_KEYS, toBlocks } from "./blocks";

/**
 * Defines which differences between two requests matter to the API when it verifies a thinking block's signature.
 *
 * Clients re-serialise their history on every turn, so the bytes change while the meaning does not. These two blocks are the
 * same to the API, and both have the canonical form `{"text":"Hi","type":"text"}`:
 *
 *   {"type":"text","text":"Hi "}
 *   {"text":"Hi","type":"text","citations":[],"cache_control":{"type":"ephemeral"}}
 *
 * Invariant: two pieces of a prefix are the same to the API exactly when their canonical forms serialise to the same JSON. Only
 * differences that are known to be harmless are removed. Unknown fields and block types are kept, so a change in them is an
 * edit.
 */

/** A tool that spells out one of these defaults equals a tool that omits it. */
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

/** Returns the canonical value of one field of the API object `owner`, or undefined if the API treats the field as absent. */
function canonicaliseField(owner: JsonObject, key: string, value: Json): Json | undefined {
  if (value === null || key === "cache_control" || key === "caller") return undefined;
  // Converse's `json` block holds a tool's own data, just as `input` holds the model's.
  if (OPAQUE_KEYS.has(key) || (key === "json" && owner.type === "json")) return sortKeys(value);
  if (key === "citations" && isEmptyList(value)) return undefined;
  if (key === "is_error" && value === false) return undefined;
  if (key === "trigger" && owner.type === "fallback") return undefined;
  if (key === "text" && owner.type === "text" && typeof value === "string") return value.trim();
  if (key === "definition" && owner.type === "tool_definition") return canonicaliseTool(value);
  // The API compares the bytes behind a URL, not the URL. A log cannot show those bytes, so all URLs count as equal.
  if (key === "source" && isObject(value) && value.type === "url") return canonicalise({ ...value, url: null });
  if (key === "content" && (owner.type === "tool_result" || owner.type === "mcp_tool_result") && !isObject(value)) {
    const blocks = canonicaliseBlocks(value);
    return blocks.length > 0 ? blocks : undefined;
  }
  return canonicalise(value);
}

/** Sorts keys, and removes the fields that the API ignores, at every depth. */
export function canonicalise(value: Json): Json {
  if (Array.isArray(value)) return value.map(canonicalise);
  if (!isObject(value)) return value;
  const fields: [string, Json][] = [];
  for (const key of Object.keys(value).sort()) {
    const field = canonicaliseField(value, key, value[key] ?? null);
    if (field !== undefined) fields.push([key, field]);
  }
  return Object.fromEntries(fields);
}

export function isBlankText(block: Json): boolean {
  return isObject(block) && block.type === "text" && typeof block.text === "string" && block.text.trim() === "";
}

/** The canonical form of a `content` or `system` value. The API ignores text blocks that hold only white space. */
export function canonicaliseBlocks(content: Json | undefined): Json[] {
  return toBlocks(content)
    .filter((block) => !isBlankText(block))
    .map(canonicalise);
}

export function canonicaliseTool(tool: Json): Json {
  const fields = canonicalise(tool);
  if (!isObject(fields)) return fields;
  const isDefault = (key: string): boolean =>
    Object.hasOwn(TOOL_DEFAULTS, key) && JSON.stringify(fields[key]) === JSON.stringify(TOOL_DEFAULTS[key]);
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !isDefault(key)));
}

/** Whether this is the billing line that Claude Code puts first in `system`. In that position the API does not sign it. */
export function isAttributionBlock(block: Json | undefined): boolean {
  return isObject(block) && typeof block.text === "string" && block.text.startsWith("x-anthropic-billing-header:");
}
