import { asArray, asNumber, asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { sumBy } from "@/lib/base/maps";
import { toStreamEvents } from "@/lib/simulator/events";
import { encodeEventFrame } from "./event-frames";

/** Turns a reply of the Messages API into Converse's reply, and into the events of ConverseStream. */

function toConverseBlock(block: JsonObject): JsonObject {
  switch (block.type) {
    case "thinking":
      return { reasoningContent: { reasoningText: { text: block.thinking, signature: block.signature } } };
    case "redacted_thinking":
      return { reasoningContent: { redactedContent: Buffer.from(String(block.data)).toString("base64") } };
    case "tool_use":
      return { toolUse: { toolUseId: block.id, name: block.name, input: block.input } };
    case "text":
      return { text: block.text };
    default:
      throw new Error(`Converse has no block for ${block.type}.`);
  }
}

function toConverseUsage(usage: JsonObject): JsonObject {
  const counts = {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cacheReadInputTokens: usage.cache_read_input_tokens,
    cacheWriteInputTokens: usage.cache_creation_input_tokens,
  };
  const cacheDetails = ["1h", "5m"].flatMap((ttl) => {
    const inputTokens = asObject(usage.cache_creation)[`ephemeral_${ttl}_input_tokens`];
    return inputTokens ? { ttl, inputTokens } : [];
  });
  const totalTokens = sumBy(Object.values(counts), (count) => asNumber(count) ?? 0);
  return { ...counts, totalTokens, ...(cacheDetails.length > 0 && { cacheDetails }) };
}

/** Adds the value at the path `keys` of `source` to `picked`, under the same keys. A path that leads nowhere adds nothing. */
function pickPath(picked: Json | undefined, source: Json | undefined, [key, ...rest]: string[]): Json | undefined {
  if (key === undefined || picked === source) return source;
  const members = new Map(isObject(source) || Array.isArray(source) ? Object.entries(source) : []);
  const value = members.has(key) ? pickPath(asObject(picked)[key], members.get(key), rest) : undefined;
  return value === undefined ? picked : { ...asObject(picked), [key]: value };
}

/** Converse returns only the native fields that the request names by JSON Pointer, such as `/input_transformations`. */
function pickFields(native: JsonObject, pointers: string[]): Json | undefined {
  const unescapeKey = (key: string): string => key.replaceAll("~1", "/").replaceAll("~0", "~");
  const paths = pointers.map((pointer) => pointer.split("/").slice(1).map(unescapeKey));
  return paths.reduce<Json | undefined>((picked, keys) => pickPath(picked, native, keys), undefined);
}

export function toConverseReply(reply: JsonObject, pointers: string[]): JsonObject {
  return {
    output: { message: { role: "assistant", content: asArray(reply.content).map(asObject).map(toConverseBlock) } },
    stopReason: reply.stop_reason,
    additionalModelResponseFields: pickFields(reply, pointers),
    usage: toConverseUsage(asObject(reply.usage)),
    metrics: { latencyMs: 0 },
  };
}

function toConverseDelta(delta: JsonObject): JsonObject {
  if (delta.type === "thinking_delta") return { reasoningContent: { text: delta.thinking } };
  if (delta.type === "signature_delta") return { reasoningContent: { signature: delta.signature } };
  return delta.type === "input_json_delta" ? { toolUse: { input: delta.partial_json } } : { text: delta.text };
}

/** Only a tool call has a start event. A redacted block arrives whole, in one delta. */
function encodeBlockEvent({ type, index: contentBlockIndex, content_block, delta }: JsonObject): Buffer[] {
  const encode = (eventType: string, members: JsonObject = {}): Buffer[] => [
    encodeEventFrame(eventType, { contentBlockIndex, ...members }),
  ];
  const block = asObject(content_block);
  if (block.type === "tool_use")
    return encode("contentBlockStart", { start: { toolUse: { toolUseId: block.id, name: block.name } } });
  if (block.type === "redacted_thinking") return encode("contentBlockDelta", { delta: toConverseBlock(block) });
  if (type === "content_block_delta") return encode("contentBlockDelta", { delta: toConverseDelta(asObject(delta)) });
  return type === "content_block_stop" ? encode("contentBlockStop") : [];
}

/** Returns the frames, and the reply that they add up to. */
export function toConverseStream(reply: JsonObject, pointers: string[]): { body: JsonObject; stream: Buffer[] } {
  const events = toStreamEvents(reply);
  // In a stream, a pointer can also name a member of the closing event, as `/delta/stop_sequence` does.
  const delta = events.find(({ type }) => type === "message_delta")?.delta;
  const body = toConverseReply({ ...reply, delta }, pointers);
  const { stopReason, additionalModelResponseFields, usage, metrics } = body;
  const stream = [
    encodeEventFrame("messageStart", { role: "assistant" }),
    ...events.flatMap(encodeBlockEvent),
    encodeEventFrame("messageStop", { stopReason, additionalModelResponseFields }),
    encodeEventFrame("metadata", { usage, metrics }),
  ];
  return { body, stream };
}
