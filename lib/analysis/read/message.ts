import { type Hash, hashOf } from "@/lib/base/hash";
import { asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { parseExactly } from "@/lib/json/parse-exactly";
import { CUT_AFTER, CUT_BEFORE, isMasked, NOT_LOGGED } from "@/lib/log/masks";
import { blocksOf, effortIn, isThinking, isToolCall, objectsIn } from "@/lib/model/blocks";
import { canonical, canonicalBlocks, isBlankText } from "@/lib/model/canonical";
import type { Effort } from "@/lib/model/vocabulary";
import { toCoefficient } from "./history/hash";

/** One unit of compared content: a block of a user or assistant message, or a whole system-role message. */
export interface Content {
  kind: "content";
  /** Of the role and the canonical form. */
  hash: Hash;
  /** The same, as a history's hash takes it. */
  coefficient: bigint;
  role: string;
  /** The block's type; `message` for a system-role message and for a message's own unknown fields. */
  type: string;
  /** Null for a whole message and for content sent as a string. */
  contentIndex: number | null;
  /** The id of a tool call, or of the call that a result answers. */
  callId: string | null;
  masked: boolean;
  /** It stands for any amount of content that the log lacks, at the start of the history or at its end. */
  gap: "before" | "after" | null;
  namedTools: string[];
  /** What the check ignores and a person may still want to know of: media URLs, and key order in a tool's input. */
  mediaUrls: Hash | null;
  inputLayout: Hash | null;
  /** Set on a compaction block that has content. */
  compaction: { signature: string | null } | null;
  read(): Json;
}

export interface Thinking {
  kind: "thinking";
  contentIndex: number;
  /** Opaque. Empty where the block has none. */
  signature: string;
  /** The signature is neither empty nor a logger's mask. */
  signed: boolean;
  redacted: boolean;
  /** Of the thinking text; null where a logger masked it. */
  text: Hash | null;
  /** It lacks the `thinking` key, which the API needs even where the text is empty. */
  textless: boolean;
  /** It precedes a `fallback` block, so it belongs to an attempt that was declined. */
  declined: boolean;
  /** It has `cache_control`, which the API refuses on thinking. */
  cacheMarked: boolean;
}

export interface Message {
  role: string;
  blocks: (Content | Thinking)[];
  blockCount: number;
  /** A user message that is more than tool results. */
  newInput: boolean;
  effort: Effort | null;
  /** Beta features that it uses. */
  turnScoped: boolean;
  toolChanges: "by_reference" | "inline" | null;
  read(): JsonObject;
}

function toContent(role: string, contentIndex: number | null, sent: JsonObject, value: Json, read: () => Json): Content {
  const text = JSON.stringify(value);
  const inside = objectsIn(sent);
  const type = asString(sent.type) ?? "message";
  const urls = inside.flatMap((object) => (object.type === "url" ? (asString(object.url) ?? []) : []));
  const compacts = type === "compaction" && Boolean(sent.content);
  const hash = hashOf(`${role}:${text}`);
  return {
    kind: "content",
    hash,
    coefficient: toCoefficient(hash),
    role,
    type,
    contentIndex,
    callId: asString(isToolCall(type) ? sent.id : sent.tool_use_id),
    masked: isMasked(text),
    // What a summary stands for shows only by its signature.
    gap:
      sent.text === CUT_AFTER ? "after" : sent.text === CUT_BEFORE || (compacts && sent.content === NOT_LOGGED) ? "before" : null,
    namedTools: inside.flatMap((object) =>
      object.type === "tool_reference" ? (asString(object.tool_name ?? object.name) ?? []) : [],
    ),
    mediaUrls: urls.length > 0 ? hashOf(urls.join("\n")) : null,
    inputLayout: sent.input === undefined ? null : hashOf(JSON.stringify(sent.input)),
    compaction: compacts ? { signature: asString(sent.signature) || null } : null,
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
    text: isMasked(JSON.stringify(text)) ? null : hashOf(text),
    textless: !redacted && typeof block.thinking !== "string",
    declined,
    cacheMarked: Boolean(block.cache_control),
  };
}

const readExtraFields = (message: JsonObject): JsonObject => asObject(canonical({ ...message, role: null, content: null }));
const readWholeMessage = (message: JsonObject): Json => ({
  ...readExtraFields(message),
  content: canonicalBlocks(message.content),
});

// Closures are made out here: one made beside a parsed message would keep that message alive.
const createLazyReader =
  (read: () => JsonObject, partOf: (message: JsonObject) => Json): (() => Json) =>
  () =>
    partOf(read());
const createBlockReader =
  (index: number): ((message: JsonObject) => Json) =>
  ({ content }) =>
    canonical(blocksOf(content)[index] ?? null);

function readBlocks(role: string, message: JsonObject, read: () => JsonObject): (Content | Thinking)[] {
  if (role === "system")
    return [
      toContent(role, null, { ...message, type: null }, readWholeMessage(message), createLazyReader(read, readWholeMessage)),
    ];

  const sentBlocks = blocksOf(message.content);
  const handover = sentBlocks.findLastIndex((block) => asObject(block).type === "fallback");
  const blocks = sentBlocks.flatMap((block, index): (Content | Thinking)[] => {
    const sent = asObject(block);
    if (role === "assistant" && isThinking(block)) return [toThinking(sent, index, index < handover)];
    const declined = index < handover && (isToolCall(asString(sent.type) ?? "") || sent.type === "connector_text");
    if (isBlankText(block) || declined) return [];
    const contentIndex = Array.isArray(message.content) ? index : null;
    return [toContent(role, contentIndex, sent, canonical(block), createLazyReader(read, createBlockReader(index)))];
  });
  const fields = Object.keys(message).every((key) => key === "role" || key === "content") ? {} : readExtraFields(message);
  return Object.keys(fields).length > 0
    ? [...blocks, toContent(role, null, {}, fields, createLazyReader(read, readExtraFields))]
    : blocks;
}

/** Keeps `read`, not the message: the content is parsed again for the few that a finding looks into. */
function summarise(read: () => JsonObject, message: JsonObject = read()): Message {
  const role = asString(message.role) ?? "user";
  const blocks = readBlocks(role, message, read);
  const types = new Set(role === "system" ? objectsIn(message.content).map((object) => object.type) : []);
  const changesTools = types.has("tool_addition") || types.has("tool_removal");
  return {
    role,
    blocks,
    blockCount: blocksOf(message.content).length,
    newInput: role === "user" && blocks.some((block) => block.kind === "content" && block.type !== "tool_result"),
    effort: role === "system" ? effortIn(message) : null,
    turnScoped: message.clear_at === "next_user_message",
    toolChanges: types.has("tool_definition") ? "inline" : changesTools ? "by_reference" : null,
    read,
  };
}

export function readMessage(jsonText: () => string): Message {
  return summarise(() => asObject(parseExactly(jsonText())));
}

/** A response body as the assistant message that replays it faithfully. */
export function readReply(jsonText: () => string, body: JsonObject): Message {
  const messageOf = ({ content }: JsonObject): JsonObject => ({ role: "assistant", content });
  return summarise(() => messageOf(asObject(parseExactly(jsonText()))), messageOf(body));
}
