import { asArray, asObject, type Json, type JsonObject } from "@/lib/base/json";
import { formatBlockPath, getMessages, toBlocks } from "@/lib/model/blocks";
import { isBlankText } from "@/lib/model/canonical";

/** One block of a request's messages. The simulator reads a conversation as a flat list of these. */
export interface SentBlock {
  role: Json | undefined;
  /** A system-role message counts as a single block, because its `clear_at` and effort are signed along with its content. */
  block: JsonObject;
  /** The block's position in the request, such as "messages.3.content.0". */
  path: string;
  /**
   * The position as an API error gives it. There, a system-role message or a repeated role counts as part of the previous
   * message.
   */
  errorPath: string;
}

export const getContentBlocks = (message: JsonObject): JsonObject[] => toBlocks(message.content).map(asObject);

export const isSummary = ({ type, content }: JsonObject): boolean => type === "compaction" && Boolean(content);
export const isToolChange = ({ type }: JsonObject): boolean => type === "tool_addition" || type === "tool_removal";

export function hasSignedSummary(body: JsonObject): boolean {
  return getMessages(body).some((message) =>
    getContentBlocks(message).some(({ type, signature }) => type === "compaction" && signature),
  );
}

/** Turns a system-role message into one block. A cache marker on any of its blocks marks the whole message. */
function asOneBlock(message: JsonObject): JsonObject {
  const content = getContentBlocks(message).filter((block) => !isBlankText(block));
  return { ...message, content, cache_control: content.findLast((block) => block.cache_control)?.cache_control };
}

export function listRequestBlocks(body: JsonObject): SentBlock[] {
  // The position as the API's errors count it.
  let mergedRole: Json | undefined;
  let mergedMessageIndex = -1;
  let mergedBlockIndex = 0;
  return getMessages(body).flatMap((message, messageIndex) => {
    const { role } = message;
    if (mergedMessageIndex < 0 || (role !== "system" && role !== mergedRole)) {
      mergedRole = role;
      mergedMessageIndex++;
      mergedBlockIndex = 0;
    }
    const blocks = role === "system" ? [asOneBlock(message)] : getContentBlocks(message);
    return blocks.map((block, index) => ({
      role,
      block,
      path: formatBlockPath(messageIndex, index),
      errorPath: formatBlockPath(mergedMessageIndex, mergedBlockIndex++),
    }));
  });
}

/** The blocks that the model reads: the last compaction summary and everything after it. */
export function listVisibleBlocks(body: JsonObject): SentBlock[] {
  const blocks = listRequestBlocks(body);
  const lastSummary = blocks.findLastIndex(({ block }) => isSummary(block));
  return blocks.slice(Math.max(0, lastSummary));
}

/**
 * The tool additions and removals in a system-role message, or in a summary, which carries those of the turns that it replaces.
 */
export function listToolChanges({ role, block }: SentBlock): JsonObject[] {
  return (role === "system" ? getContentBlocks(block) : asArray(block.tool_changes).map(asObject)).filter(isToolChange);
}
