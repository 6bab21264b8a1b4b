import { asArray, asObject, type Json, type JsonObject } from "@/lib/base/json";
import { blockPath, blocksOf, messagesIn } from "@/lib/model/blocks";
import { isBlankText } from "@/lib/model/canonical";

export interface SentBlock {
  role: Json | undefined;
  /** A system-role message counts as one block, since its `clear_at` and effort are signed too. */
  block: JsonObject;
  path: string;
  /** The path in an error, which counts a system-role message, or a repeat of a role, as part of the message before it. */
  errorPath: string;
}

export const contentOf = (message: JsonObject): JsonObject[] => blocksOf(message.content).map(asObject);

export const isSummary = ({ type, content }: JsonObject): boolean => type === "compaction" && Boolean(content);
export const isToolChange = ({ type }: JsonObject): boolean => type === "tool_addition" || type === "tool_removal";

/** A string is one text block here too, and a cache marker on any of its blocks marks the message. */
function asOneBlock(message: JsonObject): JsonObject {
  const content = contentOf(message).filter((block) => !isBlankText(block));
  return { ...message, content, cache_control: content.findLast((block) => block.cache_control)?.cache_control };
}

export function sentBlocks(body: JsonObject): SentBlock[] {
  const counted = { role: undefined as Json | undefined, message: -1, block: 0 };
  return messagesIn(body).flatMap((message, messageIndex) => {
    const { role } = message;
    if (counted.message < 0 || (role !== "system" && role !== counted.role))
      Object.assign(counted, { role, message: counted.message + 1, block: 0 });
    return (role === "system" ? [asOneBlock(message)] : contentOf(message)).map((block, index) => ({
      role,
      block,
      path: blockPath(messageIndex, index),
      errorPath: blockPath(counted.message, counted.block++),
    }));
  });
}

/** What the model reads: everything from the last summary on. */
export function readBlocks(body: JsonObject): SentBlock[] {
  const blocks = sentBlocks(body);
  return blocks.slice(
    Math.max(
      0,
      blocks.findLastIndex(({ block }) => isSummary(block)),
    ),
  );
}

/** A summary carries the tool changes of the turns that it stands for. */
export function toolChangesIn({ role, block }: SentBlock): JsonObject[] {
  return (role === "system" ? contentOf(block) : asArray(block.tool_changes).map(asObject)).filter(isToolChange);
}
