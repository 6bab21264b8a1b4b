import { asArray, isObject, type Json, type JsonObject } from "./json";

/**
 * Equality, defined once: two pieces of a prefix are the same to the API if their canonical forms are the same JSON.
 * Unknown fields and block types are kept, and so compared.
 */

/** The user's own data, in which every key and null counts. */
const OPAQUE_KEYS = new Set(["input", "input_schema", "input_examples"]);

const TOOL_DEFAULTS: JsonObject = {
  type: "custom",
  strict: false,
  defer_loading: false,
  description: "",
  input_examples: [],
  allowed_callers: ["direct"],
};

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function holdsHugeNumber(value: Json | undefined): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsHugeNumber);
}

/** JSON.parse, except that integers which a double would round stay distinct. */
export function parseExactly(jsonText: string): Json {
  const value: Json = JSON.parse(jsonText);
  if (!holdsHugeNumber(value)) return value;
  const rounds = (token: string): boolean => /^-?\d{16,300}$/.test(token) && BigInt(token) !== BigInt(Number(token));
  return JSON.parse(jsonText.replace(STRING_OR_NUMBER, (token) => (rounds(token) ? `{"$integer":"${token}"}` : token)));
}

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

/** `content` or `system` as a list of blocks: a string is one text block. */
export function blocksOf(content: Json | undefined): Json[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return isObject(content) ? [content] : asArray(content);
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

/**
 * Marks that loggers leave where they hide or cut content. An agent's own "[truncated]" is a real edit, so the list
 * is short on purpose.
 */
const MASK =
  /\(litellm_truncated|litellm_truncated\)|litellm_truncated skipped|(?<!\\)"(?:redacted-by-litellm|<REDACTED>|\[REDACTED\])"/;

export function isMasked(jsonText: string): boolean {
  return (jsonText.includes("REDACTED") || jsonText.includes("litellm")) && MASK.test(jsonText);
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
