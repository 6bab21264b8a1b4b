import { groupBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import type { RepliesWithMark } from "./bearers";
import { fileOf, type Layout } from "./layout";
import type { Replay, Reply } from "./reply";

type Scope = string | Exchange;

function isReused(signature: string, replies: Reply[]): boolean {
  const bearsTwice = ({ blocks }: Reply): boolean =>
    blocks.filter(({ origin }) => origin.thinking.signature === signature).length > 1;
  return replies.some((reply) => bearsTwice(reply) || reply.marks.whole !== replies[0]?.marks.whole);
}

/**
 * Marks each replayed block whose signature stands for different blocks in its file or in its line of requests.
 * What other files do with the signature does not count. `replays` has each with the first request that showed it.
 * Gives whether there is any such signature.
 */
export function markReused(
  replays: Map<Replay, Exchange>,
  signatures: Iterable<[string, RepliesWithMark]>,
  layout: Layout,
): boolean {
  const scopesOf = (exchange: Exchange): Scope[] => [fileOf(exchange), layout.getLineage(exchange)];
  const reusedIn = new Map<string, Set<Scope>>();
  for (const [signature, { all }] of signatures) {
    if (!isReused(signature, all)) continue;
    const groups = [...groupBy(all, ({ source }) => fileOf(source)), ...groupBy(all, ({ source }) => layout.getLineage(source))];
    reusedIn.set(signature, new Set(groups.filter(([, replies]) => isReused(signature, replies)).map(([scope]) => scope)));
  }
  if (reusedIn.size === 0) return false;

  for (const [{ blocks }, by] of replays) {
    for (const replayed of blocks) {
      const scopes = reusedIn.get(replayed.placed.thinking.signature);
      replayed.reused = [by, replayed.block.reply.source].flatMap(scopesOf).some((scope) => scopes?.has(scope));
      if (replayed.reused) replayed.damaged = false;
    }
  }
  return true;
}
