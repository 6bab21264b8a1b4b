import type { Hash } from "@/lib/base/hash";

/**
 * A request's messages, in a form that requests can share. An array for each request would grow with the square of the turns.
 *
 * A list is a chain of nodes that point backwards, and a request holds only the last node:
 *
 *   A <- B <- C <- D        turn 1 holds A, turn 2 holds C, and so on
 *
 * If a client edits an early message on every turn, no two requests share a beginning. Such a list is several chains joined,
 * so that `[A′] + [B C D]` and `[A″] + [B C D E]` still share B, C and D. `ContentStore` builds both kinds.
 *
 * Invariant: a list refers only to messages that its request sent. Deleting another session can therefore always remove that
 * session's content.
 */

/** One message in a chain, which also stands for the list of all messages up to it. */
export interface MessageNode {
  readonly hash: Hash;
  readonly parent: MessageNode | null;
  readonly message: Hash;
  /** The number of messages up to and including this one. */
  readonly length: number;
}

/** Several chains, read one after another. Each is given by its last node. */
export interface JoinedChains {
  /** Equal to the hash of a single chain with the same messages. */
  readonly hash: Hash;
  readonly length: number;
  readonly chains: readonly MessageNode[];
}

export type MessageList = MessageNode | JoinedChains;

/** The last node of each chain in the list. */
export function getChains(list: MessageList | null): readonly MessageNode[] {
  if (!list) return [];
  return "chains" in list ? list.chains : [list];
}

/** The hashes of the list's messages, oldest first. With `count`, only the last `count` messages. */
export function listMessageHashes(list: MessageList | null, count: number = Infinity): Hash[] {
  let remaining = Math.max(0, Math.min(count, list?.length ?? 0));
  const messages: Hash[] = new Array(remaining);
  for (const last of getChains(list).toReversed())
    for (let node: MessageNode | null = last; node && remaining > 0; node = node.parent) messages[--remaining] = node.message;
  return messages;
}
