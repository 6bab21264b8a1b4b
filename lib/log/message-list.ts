import type { Hash } from "@/lib/base/hash";

/** One link in a chain of messages. A request that only appends points at its last node, and costs what is new in it. */
export interface MessageNode {
  readonly hash: Hash;
  readonly parent: MessageNode | null;
  readonly message: Hash;
  /** The number of messages up to and including this one. */
  readonly length: number;
}

/**
 * Whole chains, one after another. A request that edits an early message shares the chain of the rest with those before it.
 * No chain holds a message that the request did not send, so a store keeps nothing of a deleted session for it.
 */
export interface JoinedChains {
  /** The hash that one chain of the same messages has. */
  readonly hash: Hash;
  readonly length: number;
  readonly chains: readonly MessageNode[];
}

export type MessageList = MessageNode | JoinedChains;

/** The last node of each of its chains. */
export function chainsOf(list: MessageList | null): readonly MessageNode[] {
  return !list ? [] : "chains" in list ? list.chains : [list];
}

/** Oldest first. With `count`, only the last so many. */
export function messagesOf(list: MessageList | null, count: number = Infinity): Hash[] {
  let left = Math.max(0, Math.min(count, list?.length ?? 0));
  const messages: Hash[] = new Array(left);
  for (const last of chainsOf(list).toReversed())
    for (let node: MessageNode | null = last; node && left > 0; node = node.parent) messages[--left] = node.message;
  return messages;
}
