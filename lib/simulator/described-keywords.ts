import { asString, type Json, type JsonObject } from "@/lib/base/json";

/**
 * Reads back the keywords that Anthropic's SDKs move into a schema's description.
 *
 * Structured output takes no bounds, so the SDKs send `{"type": "integer", "minimum": 10}` as
 * `{"type": "integer", "description": "{minimum: 10}"}`. The real model reads the description, and the SDK then validates the
 * reply against the original schema. The JavaScript SDK writes each value as JSON, and the Python SDK as `str()` prints it.
 */

const KEYWORDS = new Set([
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "pattern", "format"],
  ...["minItems", "maxItems", "uniqueItems", "items", "prefixItems"],
  ...["enum", "const", "default", "examples"],
]);
/** The keywords whose value is text in the schema of a string. */
const TEXT_KEYWORDS = ["pattern", "format", "const", "default"];

const APPENDIX = /(?:^|\n\n)\{([^\n]*)\}$/;
/** A value ends at the next keyword that is not inside a JSON string. */
const ENTRY = /([\w$-]+): ("(?:[^"\\]|\\.)*"|.*?)(?:, (?=[\w$-]+: )|$)/g;
const PYTHON_TOKEN = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|None/g;
const PYTHON_CONSTANTS: Record<string, string> = { True: "true", False: "false", None: "null" };

function convertPythonToken(token: string): string {
  if (!token.startsWith("'")) return PYTHON_CONSTANTS[token] ?? token;
  const escaped = token.slice(1, -1).replace(/\\.|"/g, (piece) => (piece === "\\'" ? "'" : piece === '"' ? '\\"' : piece));
  return `"${escaped}"`;
}

/** Parses JSON or a Python literal. Returns undefined for anything else. */
function parseLiteral(text: string): Json | undefined {
  try {
    return JSON.parse(text.replace(PYTHON_TOKEN, convertPythonToken));
  } catch {
    return undefined;
  }
}

function parseValue(keyword: string, text: string, { type }: JsonObject): Json | undefined {
  const literal = parseLiteral(text);
  // Python prints a string without quotes, so `const: 5` is the text "5" here.
  const isBareText = type === "string" && TEXT_KEYWORDS.includes(keyword) && typeof literal !== "string";
  return isBareText ? text : literal;
}

export function readDescribedKeywords(schema: JsonObject): JsonObject {
  const appendix = APPENDIX.exec(asString(schema.description) ?? "")?.[1] ?? "";
  const entries = [...appendix.matchAll(ENTRY)].flatMap(([, keyword = "", text = ""]) => {
    const value = KEYWORDS.has(keyword) ? parseValue(keyword, text, schema) : undefined;
    return value === undefined ? [] : [[keyword, value]];
  });
  return Object.fromEntries(entries);
}
