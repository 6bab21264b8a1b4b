import { groupBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { getFileKey, type Layout } from "./layout";
import type { RepliesWithMark } from "./replies-with-mark";
import type { Replay, Reply } from "./reply";

/** A file or a lineage. */
type Scope = string | Exchange;

/** Whether the signature stands for more than one block among these replies. */
function isReused(signature: string, replies: Reply[]): boolean {
  const hasItTwice = ({ blocks }: Reply): boolean =>
    blocks.filter(({ asProduced }) => asProduced.thinking.signature === signature).length > 1;
  return replies.some((reply) => hasItTwice(reply) || reply.marks.whole !== replies[0]?.marks.whole);
}

/**
 * Sets `reused` on each replayed block whose signature stands for different blocks within one file or one lineage, as a mock's
 * "sig" does. What other files do with the signature does not count. `replays` maps each replay to the first request that had
 * it. Returns whether any signature belongs to different blocks.
 */
export function markReused(
  replays: Map<Replay, Exchange>,
  signatures: Iterable<[string, RepliesWithMark]>,
  layout: Layout,
): boolean {
  const listScopes = (exchange: Exchange): Scope[] => [getFileKey(exchange), layout.getLineage(exchange)];
  const reusedIn = new Map<string, Set<Scope>>();
  for (const [signature, { all }] of signatures) {
    if (!isReused(signature, all)) continue;
    const groups = [
      ...groupBy(all, ({ source }) => getFileKey(source)),
      ...groupBy(all, ({ source }) => layout.getLineage(source)),
    ];
    const groupsWithReuse = groups.filter(([, replies]) => isReused(signature, replies));
    reusedIn.set(signature, new Set(groupsWithReuse.map(([scope]) => scope)));
  }
  if (reusedIn.size === 0) return false;

  for (const [{ blocks }, request] of replays) {
    for (const replayed of blocks) {
      const scopes = reusedIn.get(replayed.placed.thinking.signature);
      replayed.reused = [request, replayed.block.reply.source].flatMap(listScopes).some((scope) => scopes?.has(scope));
      if (replayed.reused) replayed.damaged = false;
    }
  }
  return true;
}
