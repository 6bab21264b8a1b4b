import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { translateParsedConverseRequest } from "@/lib/import/api/converse";
import { parseBody } from "../http/request-body";
import { findConverseRefusal } from "./converse-faults";
import { toConverseReply, toConverseStream } from "./converse-reply";
import { type BedrockBody, requireMessages } from "./endpoint";

/**
 * Bedrock's Converse and ConverseStream. A request is translated as an import translates it, and then gets what only a simulation
 * needs: a default for `max_tokens`, the schema of its output, and the data of its redacted blocks.
 */

/** Converse defaults to the model's maximum. */
export const MAX_OUTPUT_TOKENS = 128_000;

/** `redactedContent` is binary to AWS's SDKs, so Converse sends a block's `data` encoded in base64 once more. */
function decodeRedactedBlocks(message: Json): Json {
  if (!isObject(message) || !Array.isArray(message.content)) return message;
  const content = message.content.map((block) =>
    isObject(block) && block.type === "redacted_thinking" && typeof block.data === "string"
      ? { ...block, data: Buffer.from(block.data, "base64").toString() }
      : block,
  );
  return { ...message, content };
}

/** Converse takes the schema of structured output as JSON text. */
function readOutputFormat({ outputConfig }: JsonObject): JsonObject | null {
  const { jsonSchema } = asObject(asObject(asObject(outputConfig).textFormat).structure);
  const schemaText = asString(asObject(jsonSchema).schema);
  return schemaText === null ? null : { type: "json_schema", schema: parseBody(Buffer.from(schemaText)) };
}

export function unwrapConverse(sent: JsonObject): BedrockBody {
  requireMessages(sent);
  const { outputConfig, ...translated } = translateParsedConverseRequest(sent);
  const format = readOutputFormat(sent);
  const body = {
    ...translated,
    max_tokens: translated.max_tokens ?? MAX_OUTPUT_TOKENS,
    ...(format && { output_config: { ...asObject(translated.output_config), format } }),
    messages: asArray(translated.messages).map(decodeRedactedBlocks),
  };
  const pointers = asArray(sent.additionalModelResponseFieldPaths).map(String);
  return {
    body,
    isConverse: true,
    refusal: findConverseRefusal(sent),
    wrapReply: (reply, isStreamed) =>
      isStreamed ? toConverseStream(reply, pointers) : { body: toConverseReply(reply, pointers) },
  };
}
