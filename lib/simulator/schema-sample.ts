import { generateSync, type JsonSchema } from "json-schema-faker";
import { z } from "zod";
import { asArray, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { readDescribedKeywords } from "./described-keywords";

/**
 * Makes a tool's input or a structured output from its JSON Schema.
 *
 * The generator can miss a combination of bounds, such as a pattern with a maximum length, and a schema's own example can break
 * its bounds. So candidates are validated: first for each string and number by itself, and then for the whole value.
 */

const SUBSCHEMA_KEYWORDS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];
const SUBSCHEMA_MAP_KEYWORDS = ["properties", "patternProperties", "$defs", "definitions"];
const PYDANTIC_FORMATS = new Map<unknown, string>([
  ["uuid4", "uuid"],
  ["ipvanyaddress", "ipv4"],
  ["name-email", "email"],
]);
const LAST_OPEN_REPEAT = /^(.*(?:[\]).]|\\[dwS]))(?:[+*]|\{\d+,\})/;
const SCALAR_TYPES: unknown[] = ["string", "integer", "number"];
/** The generator can get a string or a number wrong only if its schema has one of these. */
const HARD_KEYWORDS = ["pattern", "format", "multipleOf", "exclusiveMinimum", "exclusiveMaximum", "default", "examples"];
const CANDIDATES = 20;

/** Applies `change` to a schema, and then to each schema inside the result. */
function mapSchemas(value: Json | undefined, change: (schema: JsonObject) => JsonObject): Json {
  if (Array.isArray(value)) return value.map((member) => mapSchemas(member, change));
  if (!isObject(value)) return value ?? {};
  const schema = { ...change(value) };
  for (const keyword of SUBSCHEMA_KEYWORDS) if (keyword in schema) schema[keyword] = mapSchemas(schema[keyword], change);
  for (const keyword of SUBSCHEMA_MAP_KEYWORDS.filter((name) => name in schema)) {
    const members = Object.entries(asObject(schema[keyword]));
    schema[keyword] = Object.fromEntries(members.map(([name, member]) => [name, mapSchemas(member, change)]));
  }
  return schema;
}

/**
 * Narrows a schema to harmless values. The agent really runs its tools, so they should not get an empty string or list, or a
 * request for 10^15 lines, if the schema allows something better.
 */
function narrowSchema(schema: JsonObject): JsonObject {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, ...rest } = schema;
  const { type, multipleOf } = schema;
  if ("enum" in schema || "const" in schema) return schema;
  if (type === "string" && schema.maxLength !== 0 && !schema.pattern && !schema.format) return { minLength: 1, ...schema };
  if (type === "array" && schema.maxItems !== 0 && !JSON.stringify(schema).includes('"$ref"')) return { minItems: 1, ...schema };
  if (type !== "integer" && type !== "number") return schema;
  const step = Number(multipleOf ?? 1);
  const lowest = Math.max(step, Number(minimum ?? step), Number(exclusiveMinimum ?? 0) + step);
  const limit = Math.min(Number(maximum ?? Infinity), Number(exclusiveMaximum ?? Infinity) - step);
  if (lowest + (multipleOf ? step : 0) <= limit) return { ...rest, minimum: lowest, maximum: Math.min(lowest + 8 * step, limit) };
  // The generator's own lower bound is -1000, which can be above the schema's upper bound.
  return exclusiveMinimum === undefined ? { minimum: limit - 8 * step, ...schema } : schema;
}

/** Spells pydantic's own types in terms that the generator knows. */
function translatePydantic(schema: JsonObject): JsonObject {
  const [first, second, ...others] = asArray(schema.anyOf).map(asObject);
  // A `Decimal` is a number or a string, and only the number has its bounds.
  if (first?.type === "number" && second?.type === "string") return { ...schema, anyOf: [first, ...others] };
  const format = PYDANTIC_FORMATS.get(schema.format);
  return format ? { ...schema, format } : schema;
}

/**
 * The generator ignores a pattern that has a format beside it, or whose matches come out too short. So this drops the format,
 * and repeats the pattern's last open-ended part `minLength - slack` times: `^id-[a-z]+$` becomes `^id-[a-z]{27}$`.
 */
function favourPattern(schema: JsonObject, slack: number): JsonObject {
  const { format, ...rest } = schema;
  if (typeof schema.pattern !== "string") return schema;
  const minLength = Number(schema.minLength ?? 0);
  if (minLength < 2) return rest;
  return { ...rest, pattern: schema.pattern.replace(LAST_OPEN_REPEAT, `$1{${minLength - (slack % minLength)}}`) };
}

/** Zod cannot read every schema. For such a schema, every value counts as valid. */
function createValidator(schema: Json): (value: Json) => boolean {
  try {
    const parser = z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema);
    return (value) => parser.safeParse(value).success;
  } catch {
    return () => true;
  }
}

/** Generates only the fields that the schema requires. Remote `$ref`s are not fetched. */
function generate(schema: Json, seed: number, usesGivenValues: boolean): Json {
  const options = { seed, optionalsProbability: 0, useDefaultValue: usesGivenValues, useExamplesValue: usesGivenValues };
  return generateSync(schema as JsonSchema, options) as Json;
}

const listCandidates = (make: (attempt: number) => Json): Json[] =>
  Array.from({ length: CANDIDATES }, (_, attempt) => make(attempt));

/** If the generator gets a string or a number wrong, replaces its schema with a list of values that are valid. */
function pinValidValues(schema: JsonObject, seed: number): JsonObject {
  if (!SCALAR_TYPES.includes(schema.type) || !HARD_KEYWORDS.some((keyword) => keyword in schema)) return schema;
  const isValid = createValidator(schema);
  const tryToGenerate = (from: JsonObject, attempt: number, usesGivenValues: boolean): Json => {
    try {
      return generate(from, seed + attempt, usesGivenValues);
    } catch {
      // The field may be optional. If it is required, generating the whole value throws this error again.
      return null;
    }
  };
  const usual = listCandidates((attempt) => tryToGenerate(schema, attempt, true));
  if (usual.every(isValid)) return schema;
  const others = listCandidates((attempt) => tryToGenerate(favourPattern(schema, attempt), attempt, false));
  const valid = [...usual, ...others].filter((value) => value !== null && isValid(value));
  return valid.length > 0 ? { enum: [...new Set(valid)] } : schema;
}

/** Generates a value with only the fields that the schema requires, using its defaults and examples if they are valid. */
export function generateSample(sent: Json | undefined, seed: number): Json {
  const schema = mapSchemas(sent, (part) => ({ ...part, ...readDescribedKeywords(part) }));
  const narrowed = mapSchemas(schema, (part) => pinValidValues(narrowSchema(translatePydantic(part)), seed));
  const isValid = createValidator(schema);
  const first = generate(narrowed, seed, true);
  if (isValid(first)) return first;
  return listCandidates((attempt) => generate(narrowed, seed + attempt, false)).find(isValid) ?? first;
}
