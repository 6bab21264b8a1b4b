import { asArray, asNumber, asObject, asString } from "@/lib/base/json";
import { wasChatShaped } from "@/lib/log/format-traits";
import { isToolCall } from "@/lib/model/blocks";
import { CHAT_LAYOUT_KEY } from "@/lib/model/chat-shape";
import type { Exchange } from "./exchange";
import { listMessages } from "./history/walks";
import type { Message } from "./message";

/**
 * Turns places in a stored request into places in the body that a chat-shape client sent. The analysis works on the import's
 * translation, in which the opening system messages are `system` and all of a reply is `content`. With one system message:
 *
 *     system.0.text                     messages.0.content
 *     messages.1.content.0              messages.2.thinking_blocks.0
 *     messages.1.content.1.input.path   messages.2.tool_calls.0.function.arguments
 *     tools.0.input_schema.required     tools.0.function.parameters.required
 *
 * Invariant: a path is cut short rather than name a field that the body may lack, such as `.text` in a `content` that is a string.
 */

/** The record of this call in the chat shape: the judged record itself, or its client's side of a gateway. */
export function findChatRecord(exchange: Exchange): Exchange | undefined {
  return [exchange, ...exchange.others].find(wasChatShaped);
}

function readLayout({ params }: Exchange): { systemBlocks: number[]; thinkingField: string | null } {
  const { systemBlocks, thinkingField } = asObject(params[CHAT_LAYOUT_KEY]);
  const field = asString(thinkingField) ?? "";
  return {
    systemBlocks: asArray(systemBlocks).map((count) => asNumber(count) ?? 0),
    // An export can be edited, and the field's name goes into messages that must hold no log text.
    thinkingField: ["thinking_blocks", "reasoning_details", "content"].includes(field) ? field : null,
  };
}

/** Names where a chat-shape client keeps its thinking, for a sentence. */
export function nameThinkingField(chat: Exchange): string {
  const { thinkingField } = readLayout(chat);
  if (thinkingField === "content") return "the thinking parts of `content`";
  return thinkingField ? `\`${thinkingField}\`` : "`thinking_blocks` or `reasoning_details`";
}

function locateSystemBlock(systemBlocks: number[], blockIndex: number): string {
  let blocksSoFar = 0;
  for (const [messageIndex, count] of systemBlocks.entries()) {
    blocksSoFar += count;
    if (blockIndex < blocksSoFar) return `messages.${messageIndex}.content`;
  }
  return systemBlocks.length > 0 ? `messages.${systemBlocks.length - 1}` : "messages";
}

const EFFORT_PATHS = ["reasoning_effort", "reasoning.effort"];

const TOOL_CALL_FIELDS = new Map([
  ["id", ".id"],
  ["name", ".function.name"],
  ["input", ".function.arguments"],
]);

/** Returns what follows `messages.N`. */
function locateBlock({ blocks }: Message, contentIndex: number, field: string, thinkingField: string | null): string {
  const block = blocks.find((candidate) => candidate.contentIndex === contentIndex);
  if (!block) return "";
  const thinkingIndex = blocks.filter(({ kind }) => kind === "thinking").indexOf(block);
  if (block.kind === "thinking") return thinkingField === null ? "" : `.${thinkingField}.${thinkingIndex}`;
  if (!isToolCall(block.type)) return field === "tool_use_id" ? ".tool_call_id" : ".content";
  const callIndex = blocks.filter((other) => other.kind === "content" && isToolCall(other.type)).indexOf(block);
  return `.tool_calls.${callIndex}${TOOL_CALL_FIELDS.get(field) ?? ""}`;
}

/**
 * Returns the path unchanged unless the record is in the chat shape. `isMissing`: the path is where something was, so the block
 * that now stands there must not be named.
 */
export function toClientPath(exchange: Exchange, path: string, isMissing = false): string {
  if (!wasChatShaped(exchange)) return path;
  const { systemBlocks, thinkingField } = readLayout(exchange);
  const [part, index, member, contentIndex, field = ""] = path.split(".");
  if (path === "output_config.effort") return EFFORT_PATHS.find((name) => (name.split(".")[0] ?? "") in exchange.params) ?? path;
  if (part === "system") return locateSystemBlock(systemBlocks, Number(index ?? 0));
  if (part === "tools")
    return path
      .replace(/^(tools\.\d+)\.input_schema/, "$1.function.parameters")
      .replace(/^(tools\.\d+)\.(?=name|description)/, "$1.function.");
  if (part !== "messages" || index === undefined) return path;
  const messagePath = `messages.${systemBlocks.length + Number(index)}`;
  if (isMissing || member !== "content") return messagePath;
  const message = listMessages(exchange.history)[Number(index)];
  return messagePath + (message ? locateBlock(message, Number(contentIndex), field, thinkingField) : "");
}

function listTurnStarts({ history }: Exchange): number[] {
  const messages = listMessages(history);
  return messages.flatMap(({ role }, index) => (role === "assistant" && messages[index - 1]?.role !== role ? index : []));
}

/**
 * An index in the client's body from which on it has the same assistant turns as the judged record has from `messageIndex` on.
 * A gateway merges
 * and moves other messages, and may trim the oldest, so assistant turns are counted from the end.
 */
export function findClientTurnIndex(judged: Exchange, chat: Exchange, messageIndex: number): number {
  const offset = readLayout(chat).systemBlocks.length;
  if (judged === chat) return offset + messageIndex;
  const turnsAfter = listTurnStarts(judged).filter((start) => start >= messageIndex).length;
  const starts = listTurnStarts(chat);
  const start = messageIndex === 0 ? starts[0] : starts[Math.max(0, starts.length - turnsAfter)];
  return offset + (start ?? chat.history.length);
}
