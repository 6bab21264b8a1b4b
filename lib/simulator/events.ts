import { asArray, asObject, asString, type JsonObject } from "@/lib/base/json";

/** Turns a complete reply into the server-sent events with which the API would stream it. */

const splitInHalf = (text: string): string[] => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

/**
 * Returns the block as `content_block_start` carries it, and the deltas that complete it. Text is split in two, to test
 * assembly.
 */
function splitIntoDeltas(block: JsonObject): [JsonObject, JsonObject[]] {
  const pieces = (type: string, field: string, text: unknown): JsonObject[] =>
    splitInHalf(asString(text) ?? "").flatMap((piece) => (piece ? { type, [field]: piece } : []));
  if (block.type === "thinking") {
    const deltas = [
      ...pieces("thinking_delta", "thinking", block.thinking),
      { type: "signature_delta", signature: block.signature },
    ];
    return [{ ...block, thinking: "", signature: "" }, deltas];
  }
  if (block.type === "text") return [{ ...block, text: "" }, pieces("text_delta", "text", block.text)];
  if (block.input) return [{ ...block, input: {} }, pieces("input_json_delta", "partial_json", JSON.stringify(block.input))];
  if (block.type === "compaction" && !block.signature)
    return [{ ...block, content: null }, [{ type: "compaction_delta", content: block.content }]];
  return [block, []];
}

export function toStreamEvents({ content, usage, stop_reason, context_management, ...message }: JsonObject): JsonObject[] {
  const { iterations, output_tokens, output_tokens_details, ...input } = asObject(usage);
  return [
    { type: "message_start", message: { ...message, content: [], stop_reason: null, usage: { ...input, output_tokens: 1 } } },
    ...asArray(content)
      .map((block) => splitIntoDeltas(asObject(block)))
      .flatMap(([content_block, deltas], index): JsonObject[] => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    { type: "message_delta", delta: { stop_reason, stop_sequence: message.stop_sequence }, usage, context_management },
    { type: "message_stop" },
  ];
}

export const formatSseEvent = (event: JsonObject): string => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
