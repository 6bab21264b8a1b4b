import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { NOT_LOGGED } from "@/lib/log/masks";
import { makeUnsignedThinking, parseToolInput } from "./rebuilt";

/**
 * OpenLLMetry writes the blocks that it has no form for as JSON inside a text: all of LangChain's blocks but text and images,
 * and before 0.54 every list of blocks. They must be parsed again, or a `cache_control` that moves would be an edit of that text.
 */

const BLOCK_TYPE =
  /^(?:text|image|image_url|document|search_result|compaction|fallback|reasoning|(?:redacted_)?thinking|tool_(?:call|reference|addition|removal)|\w*tool_(?:use|result))$/;

const isBlock = (value: Json | undefined): boolean => BLOCK_TYPE.test(asString(asObject(value).type) ?? "");

/** Brings a block into the API's shape. LangChain adds `index` and `partial_json` to a streamed block, and never sends them. */
function normaliseBlock({ index, partial_json, ...block }: JsonObject): JsonObject {
  const { type, id, name } = block;
  if (type === "thinking" || type === "reasoning") {
    const signature = asString(block.signature ?? asObject(block.extras).signature) ?? NOT_LOGGED;
    return { ...makeUnsignedThinking(block.thinking ?? block.reasoning), signature };
  }
  if (type === "tool_use" || type === "tool_call")
    return { type: "tool_use", id, name, input: parseToolInput(partial_json || (block.input ?? block.args)) };
  // An image that OpenLLMetry uploaded has another address in every span.
  return type === "image_url" ? { type: "image", source: { type: "url", url: NOT_LOGGED } } : block;
}

/** Parses a text that is one block or a list of blocks. Returns null for any other text, such as a tool's own JSON. */
export function parseStringifiedBlocks(text: string): JsonObject[] | null {
  if (!/^\[?\{"/.test(text)) return null;
  const parsed = parseToolInput(text);
  const blocks = Array.isArray(parsed) ? parsed : [parsed];
  return blocks.every(isBlock) ? blocks.map(asObject).map(normaliseBlock) : null;
}

/** LangChain has each tool call twice, in the content and in `tool_calls`. It sends the second copy, at the place of the first. */
export function dropRepeatedCalls(blocks: JsonObject[]): JsonObject[] {
  const latestCalls = new Map(blocks.filter(({ type }) => type === "tool_use").map((call) => [call.id, call]));
  return blocks.flatMap<JsonObject>((block) => {
    if (block.type !== "tool_use") return block;
    const call = latestCalls.get(block.id);
    latestCalls.delete(block.id);
    return call ?? [];
  });
}
