import { computeHash, type Hash } from "@/lib/base/hash";
import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { parseExactly } from "@/lib/json/parse-exactly";
import { CUT_AFTER, CUT_BEFORE, isMasked, NOT_LOGGED } from "@/lib/log/masks";
import type { Effort } from "@/lib/model/api-terms";
import { collectObjects, isThinking, isToolCall, readEffortSetting, toBlocks } from "@/lib/model/blocks";
import { canonicalise, canonicaliseBlocks, isBlankText } from "@/lib/model/canonical";
import { type CacheBlock, toCacheBlock } from "./cache-block";
import { toCoefficient } from "./history/hash";

/**
 * One unit of what the API compares: a block of a user or assistant message other than thinking, or a whole system-role message.
 */
export interface Content {
  kind: "content";
  /** The hash of the role and the canonical form. */
  hash: Hash;
  /** `hash` as a number, for `HistoryHash`. */
  coefficient: bigint;
  role: string;
  /** The block's type. It is `message` for a system-role message, and for a message's fields other than `role` and `content`. */
  type: string;
  /** Null for a whole message and for content sent as a string. */
  contentIndex: number | null;
  /** The id of a tool call, or of the call that a result answers. */
  callId: string | null;
  /** Whether a logger masked or cut any of it. */
  masked: boolean;
  /**
   * Set on a placeholder for any amount of content that the log lacks, at the start of the history (`before`) or its end
   * (`after`).
   */
  omitted: "before" | "after" | null;
  /** The tools that its `tool_reference` blocks name. */
  namedTools: string[];
  /** The hash of its media URLs. The API compares the bytes behind a URL, so `hash` leaves URLs out. */
  mediaUrls: Hash | null;
  /**
   * The hash of a tool call's input with the keys in the order sent. That order matters to the prompt cache, and not to
   * signatures.
   */
  inputLayout: Hash | null;
  /** Set on a compaction block that has content. */
  compaction: { signature: string | null } | null;
  cache: CacheBlock;
  /** Parses the content again, and returns its canonical form. */
  read(): Json;
}

export interface Thinking {
  kind: "thinking";
  contentIndex: number;
  /** The `signature`, or the `data` of a redacted block. Never parse it. Empty if the block has none. */
  signature: string;
  /** Whether the signature is neither empty nor a logger's mask. */
  signed: boolean;
  redacted: boolean;
  /** The hash of the thinking text. Null if a logger masked the text. */
  text: Hash | null;
  /** The block lacks the `thinking` key, which the API needs even if the text is empty. */
  textless: boolean;
  /** The block precedes a `fallback` block, so it belongs to the attempt of a model that declined. */
  declined: boolean;
  /** The API refuses a marker on thinking. */
  cache: CacheBlock;
}

/** The hashes and traits of one message. Its text is not kept. */
export interface Message {
  role: string;
  /** Without blank text and other blocks that the API ignores. */
  blocks: (Content | Thinking)[];
  /** The number of blocks as sent. */
  blockCount: number;
  /** Whether this is a user message with more than tool results. */
  newInput: boolean;
  /** The effort that a system-role message sets. */
  effort: Effort | null;
  /** Whether the message has `clear_at: "next_user_message"`. */
  turnScoped: boolean;
  /** How a system-role message adds or removes tools: by name, or with a tool's definition. */
  toolChanges: "by_reference" | "inline" | null;
  read(): JsonObject;
}

function findOmittedMessages(sent: JsonObject, isSummary: boolean): Content["omitted"] {
  if (sent.text === CUT_AFTER) return "after";
  // A summary whose text is not logged could stand for any earlier messages.
  return sent.text === CUT_BEFORE || (isSummary && sent.content === NOT_LOGGED) ? "before" : null;
}

/** `sent` is the block as the request has it, and `value` is its canonical form. */
function toContent(role: string, contentIndex: number | null, sent: JsonObject, value: Json, read: () => Json): Content {
  const text = JSON.stringify(value);
  const nestedObjects = collectObjects(sent);
  const type = asString(sent.type) ?? "message";
  const urls = nestedObjects.flatMap((object) => (object.type === "url" ? (asString(object.url) ?? []) : []));
  const isSummary = type === "compaction" && Boolean(sent.content);
  const hash = computeHash(`${role}:${text}`);
  const inputLayout = sent.input === undefined ? null : computeHash(JSON.stringify(sent.input));
  return {
    kind: "content",
    hash,
    coefficient: toCoefficient(hash),
    role,
    type,
    contentIndex,
    callId: asString(isToolCall(type) ? sent.id : sent.tool_use_id),
    masked: isMasked(text),
    omitted: findOmittedMessages(sent, isSummary),
    namedTools: nestedObjects.flatMap((object) =>
      object.type === "tool_reference" ? (asString(object.tool_name ?? object.name) ?? []) : [],
    ),
    mediaUrls: urls.length > 0 ? computeHash(urls.join("\n")) : null,
    inputLayout,
    cache: toCacheBlock(inputLayout ? [hash, inputLayout] : [hash], text.length, nestedObjects),
    compaction: isSummary ? { signature: asString(sent.signature) || null } : null,
    read,
  };
}

function toThinking(block: JsonObject, contentIndex: number, declined: boolean): Thinking {
  const redacted = block.type === "redacted_thinking";
  const text = asString(block.thinking) ?? "";
  const signature = asString(redacted ? block.data : block.signature) ?? "";
  return {
    kind: "thinking",
    contentIndex,
    signature,
    signed: signature !== "" && !isMasked(`"${signature}"`),
    redacted,
    text: isMasked(JSON.stringify(text)) ? null : computeHash(text),
    textless: !redacted && typeof block.thinking !== "string",
    declined,
    // The text may be a summary or empty, while the signature grows with the whole reasoning.
    cache: toCacheBlock([computeHash(signature)], Math.max(text.length, signature.length), [block]),
  };
}

const readExtraFields = (message: JsonObject): JsonObject => asObject(canonicalise({ ...message, role: null, content: null }));
const readWholeMessage = (message: JsonObject): Json => ({
  ...readExtraFields(message),
  content: canonicaliseBlocks(message.content),
});

// These closures are created at the top level. One created beside a parsed message would keep that message in memory.
const createLazyReader =
  (read: () => JsonObject, selectPart: (message: JsonObject) => Json): (() => Json) =>
  () =>
    selectPart(read());
const createBlockReader =
  (index: number): ((message: JsonObject) => Json) =>
  ({ content }) =>
    canonicalise(toBlocks(content)[index] ?? null);

function readBlocks(role: string, message: JsonObject, read: () => JsonObject): (Content | Thinking)[] {
  if (role === "system")
    return [
      toContent(role, null, { ...message, type: null }, readWholeMessage(message), createLazyReader(read, readWholeMessage)),
    ];

  const sentBlocks = toBlocks(message.content);
  const fallbackIndex = sentBlocks.findLastIndex((block) => asObject(block).type === "fallback");
  const blocks = sentBlocks.flatMap((block, index): (Content | Thinking)[] => {
    const sent = asObject(block);
    if (role === "assistant" && isThinking(block)) return [toThinking(sent, index, index < fallbackIndex)];
    const declined = index < fallbackIndex && (isToolCall(asString(sent.type) ?? "") || sent.type === "connector_text");
    if (isBlankText(block) || declined) return [];
    const contentIndex = Array.isArray(message.content) ? index : null;
    return [toContent(role, contentIndex, sent, canonicalise(block), createLazyReader(read, createBlockReader(index)))];
  });
  const fields = Object.keys(message).every((key) => key === "role" || key === "content") ? {} : readExtraFields(message);
  return Object.keys(fields).length > 0
    ? [...blocks, toContent(role, null, {}, fields, createLazyReader(read, readExtraFields))]
    : blocks;
}

/** Keeps `read` and not the parsed message, to save memory. The few messages that a finding shows are parsed again. */
function summarise(read: () => JsonObject, message: JsonObject = read()): Message {
  const role = asString(message.role) ?? "user";
  const blocks = readBlocks(role, message, read);
  const types = new Set(role === "system" ? collectObjects(message.content).map((object) => object.type) : []);
  const toolChangesByReference = types.has("tool_addition") || types.has("tool_removal") ? "by_reference" : null;
  return {
    role,
    blocks,
    blockCount: toBlocks(message.content).length,
    newInput: role === "user" && blocks.some((block) => block.kind === "content" && block.type !== "tool_result"),
    effort: role === "system" ? readEffortSetting(message) : null,
    turnScoped: message.clear_at === "next_user_message",
    toolChanges: types.has("tool_definition") ? "inline" : toolChangesByReference,
    read,
  };
}

export function readMessage(jsonText: () => string): Message {
  return summarise(() => asObject(parseExactly(jsonText())));
}

/** Reads a response body as the assistant message that would replay it faithfully. */
export function readReply(jsonText: () => string, body: JsonObject): Message {
  const toMessage = ({ content }: JsonObject): JsonObject => ({ role: "assistant", content });
  return summarise(() => toMessage(asObject(parseExactly(jsonText()))), toMessage(body));
}
