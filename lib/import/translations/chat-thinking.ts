import { asNumber, asObject, asString, type Json } from "@/lib/base/json";
import type { JsonNode } from "@/lib/json/node";
import type { ThinkingField } from "@/lib/model/chat-shape";

/**
 * Finds Claude's thinking in an assistant message of OpenAI's chat shape, which has no field for it. Each gateway adds its own:
 *
 *     LiteLLM                  "thinking_blocks":   [{"type": "thinking", "thinking": "Hm", "signature": "EuY…"}]
 *     OpenRouter, Snowflake    "reasoning_details": [{"type": "reasoning.text", "text": "Hm", "signature": "EuY…"}]
 *     either, among the parts of `content`, as in the Messages API
 *
 * `reasoning_content` and `reasoning` hold the text alone. No gateway can make a signed block of that, so they are not thinking.
 */

/** A thinking block, or in a stream a piece of one. */
export interface Thought {
  /** Null if the entry lacks the key, which the API refuses in a block. */
  text: string | null;
  /** The `signature`, or the `data` of a redacted block. Empty if there is none. */
  signature: string;
  isRedacted: boolean;
  /** The block's position in its reply, where the gateway numbers the pieces. */
  index: number | null;
}

const CLAUDE_FORMAT = "anthropic-claude-v1";

/** Reads an entry of `thinking_blocks` or a part of `content`. Returns nothing for a part that is not thinking. */
export function readThinkingBlock(entry: Json): Thought[] {
  const { type, thinking, signature, data } = asObject(entry);
  const isRedacted = type === "redacted_thinking";
  if (!isRedacted && (type ?? "thinking") !== "thinking") return [];
  return [{ text: asString(thinking), signature: asString(isRedacted ? data : signature) ?? "", isRedacted, index: null }];
}

/** Reads an entry of `reasoning_details`. Returns nothing for a summary or for another vendor's reasoning. */
export function readReasoningDetail(entry: Json): Thought[] {
  const { type, format, text, signature, data, index } = asObject(entry);
  const isRedacted = type === "reasoning.encrypted";
  if ((!isRedacted && type !== "reasoning.text") || (format ?? CLAUDE_FORMAT) !== CLAUDE_FORMAT) return [];
  const signed = asString(isRedacted ? data : signature) ?? "";
  return [{ text: asString(text) ?? "", signature: signed, isRedacted, index: asNumber(index) }];
}

function continuesBlock(block: Thought, piece: Thought): boolean {
  if (block.isRedacted || piece.isRedacted) return false;
  return block.signature === "" && (piece.index ?? block.index) === (block.index ?? piece.index);
}

/**
 * Joins a stream's pieces into blocks. A block's text comes first and its signature ends it. Some gateways repeat the whole text
 * beside the signature, or the whole block in the last chunk.
 */
export function joinThoughts(pieces: Thought[]): Thought[] {
  const blocks: Thought[] = [];
  const signatures = new Set<string>();
  for (const piece of pieces) {
    if (piece.signature === "" ? !piece.text : signatures.has(piece.signature)) continue;
    signatures.add(piece.signature);
    const last = blocks.at(-1);
    if (last && continuesBlock(last, piece)) {
      const repeatsText = piece.signature !== "" && piece.text === last.text;
      if (!repeatsText) last.text = `${last.text}${piece.text ?? ""}`;
      last.signature = piece.signature;
    } else {
      blocks.push({ ...piece, text: piece.text ?? "" });
    }
  }
  return blocks;
}

export function isThinkingPart(part: JsonNode): boolean {
  return ["thinking", "redacted_thinking"].includes(part.get("type").string() ?? "");
}

const parseEntries = (entries: JsonNode[]): Json[] => entries.map((entry) => JSON.parse(entry.text() ?? "null"));

/**
 * Returns a message's thinking and the field that holds it. LiteLLM sends `thinking_blocks` on as they are, and prefers thinking
 * in `content` to them. `reasoning_details` may be the pieces of a stream, which OpenRouter's docs tell a client to concatenate.
 */
export function findThoughts(message: JsonNode): { field: ThinkingField; thoughts: Thought[] } | null {
  const inContent = parseEntries(message.get("content").items().filter(isThinkingPart)).flatMap(readThinkingBlock);
  if (inContent.length > 0) return { field: "content", thoughts: inContent };
  const blocks = parseEntries(message.get("thinking_blocks").items()).flatMap(readThinkingBlock);
  if (blocks.length > 0) return { field: "thinking_blocks", thoughts: blocks };
  const pieces = parseEntries(message.get("reasoning_details").items()).flatMap(readReasoningDetail);
  // An entry that stands alone is a whole block, even if it has neither text nor a signature.
  const details = pieces.length > 1 ? joinThoughts(pieces) : pieces;
  return details.length > 0 ? { field: "reasoning_details", thoughts: details } : null;
}

/** Whether a message or a delta shows that the model thought, with or without a signature. */
export function hasReasoningText(message: JsonNode): boolean {
  return Boolean(message.get("reasoning_content").string() || message.get("reasoning").string());
}

export function toThinkingBlock({ text, signature, isRedacted }: Thought): Json {
  if (isRedacted) return { type: "redacted_thinking", data: signature };
  return { type: "thinking", thinking: text ?? undefined, signature };
}
