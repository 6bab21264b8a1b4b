import { generateSync, type JsonSchema } from "json-schema-faker";
import { isObject, type Json } from "@/lib/base/json";

/**
 * A `JSON.parse` reviver that narrows a schema to harmless values. The agent really runs its tools, so they should not get an
 * empty string or list, or a request for 10^15 lines, if the schema allows something better.
 */
function narrowSchema(_key: string, schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const { type, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (type === "string" && schema.maxLength !== 0 && !schema.pattern && !schema.format) return { minLength: 1, ...schema };
  if (type === "array" && schema.maxItems !== 0 && !JSON.stringify(schema).includes('"$ref"')) return { minItems: 1, ...schema };
  if ((type !== "integer" && type !== "number") || multipleOf) return schema;
  const lowest = Math.max(1, Number(minimum ?? 1), Number(exclusiveMinimum ?? 0) + 1);
  const highest = Math.min(lowest + 8, Number(maximum ?? Infinity), Number(exclusiveMaximum ?? Infinity) - 1);
  if (lowest > highest) return schema;
  return { ...schema, minimum: lowest, maximum: highest, exclusiveMinimum: undefined, exclusiveMaximum: undefined };
}

/**
 * Generates a value with only the fields that the schema requires, using its defaults and examples. Remote `$ref`s are not
 * fetched.
 */
export function generateSample(schema: Json | undefined, seed: number): Json {
  const options = { seed, optionalsProbability: 0, useDefaultValue: true, useExamplesValue: true };
  return generateSync(JSON.parse(JSON.stringify(schema ?? {}), narrowSchema) as JsonSchema, options) as Json;
}
