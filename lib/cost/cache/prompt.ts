import type { Json } from "@/lib/base/json";
import { formatBlockPath } from "@/lib/model/blocks";
import { type CacheLifetime, LOOK_BACK_POSITIONS, type PromptContents } from "@/lib/model/cache-rules";

/** A request's prompt, reduced to the few points that matter to the cache. It refers to no part of the analysis. */

/** Where a block or a change lies: a message's index, or one of these two. */
export const IN_TOOLS = -2;
export const IN_SYSTEM = -1;

/** The key of a point that the log does not show. Only the children of its writer can find an entry that ends there. */
export const NO_KEY = -1;

/** The end of one block, at which a cache entry can end. */
export interface PromptPoint {
  /** Identifies the model and the whole prompt up to here. It is the same in every process. */
  key: number;
  /** The weight of the prompt up to here. See `measurePoint`. */
  characters: number;
  /** Counts the positions of the look-back from 1. Adjacent tool calls can share one, and so can their results. */
  position: number;
  message: number;
  /** The block's index as sent. Null for a text that is sent as a string, and for a whole system-role message. */
  block: number | null;
}

export interface Marker {
  point: PromptPoint;
  lifetime: CacheLifetime;
  automatic: boolean;
}

/** A tool, a system block or a block of the first message, in canonical form. */
export interface OpeningBlock {
  message: number;
  block: number | null;
  value: Json;
}

export interface CachePrompt extends PromptContents {
  /**
   * How well the log shows the prompt that the API saw.
   * - `exact`: as it was sent.
   * - `masked`: with its markers, but some text is masked. Its keys match only those of its own conversation.
   * - `hidden`: not well enough to place a marker. It has no markers and no points but `end`.
   */
  fidelity: "exact" | "masked" | "hidden";
  /** In the prompt's order, like the two lists of points. */
  markers: Marker[];
  /** The points that some marker's look-back covers. */
  reachable: PromptPoint[];
  /** The points that other conversations may share: the end of the tools, each system block, and the first blocks of the messages. */
  opening: PromptPoint[];
  end: PromptPoint;
  /** The position at which the parent's prompt ends in this one. An edit may have moved it. */
  parentEnd: number;
  /** The fewest tokens that the model caches. Null if that is not known. */
  minimum: number | null;
  /** Whether the request can be sent again with `max_tokens: 0`, as a keep-alive ping. */
  canPing: boolean;
  /** Parses the opening again. Only the first request of a conversation has it. */
  readOpening: (() => OpeningBlock[]) | null;
}

export function canReach({ point }: Marker, position: number): boolean {
  return position <= point.position && position > point.position - LOOK_BACK_POSITIONS;
}

export function formatPointPath({ message, block }: Pick<PromptPoint, "message" | "block">): string {
  if (message === IN_TOOLS) return `tools.${block}`;
  if (message === IN_SYSTEM) return block === null ? "system" : `system.${block}`;
  return block === null ? `messages.${message}` : formatBlockPath(message, block);
}
