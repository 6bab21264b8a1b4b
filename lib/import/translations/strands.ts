import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { translateParsedConverseRequest } from "../api/converse";

/**
 * Translates the messages of Strands Agents, which keeps them in the shape of Bedrock's Converse API whatever the provider is.
 * With OpenTelemetry's newer conventions it logs each block as a "part", and a thinking block is then the part
 * `{type: "reasoningContent", content: {reasoningText: {text, signature}}}`.
 */

/** What Strands logs in place of bytes, such as an image or redacted thinking. */
const REPLACED_BYTES = "<replaced>";

function maskReplacedBytes(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => maskReplacedBytes(item) ?? null);
  if (!isObject(value)) return value === REPLACED_BYTES ? NOT_LOGGED : value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, maskReplacedBytes(member)]));
}

/** Turns a part back into the block that Strands made it from. A tool result's status is lost. */
export function toConverseBlock(part: Json): JsonObject {
  const { type, id, name, content, arguments: input, response } = asObject(part);
  if (type === "tool_call") return { toolUse: { toolUseId: id, name, input } };
  if (type === "tool_call_response") return { toolResult: { toolUseId: id, content: response } };
  return { [asString(type) ?? "unknown"]: content };
}

export function translateStrandsBlocks(blocks: Json[]): Json[] {
  const { system } = translateParsedConverseRequest({ system: maskReplacedBytes(blocks) });
  return asArray(system);
}

/**
 * Strands removes or fills an assistant's blank texts after it has logged the request, and keeps the result in its history. Doing
 * the same here gives what was sent. Otherwise the change would show one request late, as an edit to an earlier turn.
 */
export function fillBlankTexts(blocks: Json[]): Json[] {
  const placeholder = { text: "[blank text]" };
  const isBlank = (block: Json): boolean => asString(asObject(block).text)?.trim() === "";
  if (blocks.length === 0) return [placeholder];
  if (blocks.some((block) => asObject(block).toolUse)) return blocks.filter((block) => !isBlank(block));
  return blocks.map((block) => (isBlank(block) ? placeholder : block));
}
