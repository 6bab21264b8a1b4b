import { groupBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import type { Bearers } from "./bearers";
import { fileOf, type Layout } from "./layout";
import type { Replay, Reply } from "./reply";

type Scope = string | Exchange;

function standsForSeveral(signature: string, replies: Reply[]): boolean {
  const bearsTwice = ({ blocks }: Reply): boolean =>
    blocks.filter(({ origin }) => origin.thinking.signature === signature).length > 1;
  return replies.some((reply) => bearsTwice(reply) || reply.marks.whole !== replies[0]?.marks.whole);
}

/**
 * Marks each replayed block whose signature stands for different blocks in its file or in its line of requests.
 * What other files do with the signature does not count. `replays` has each with the first request that showed it.
 * Gives whether there is any such signature.
 */
export function markReused(replays: Map<Replay, Exchange>, signatures: Iterable<[string, Bearers]>, layout: Layout): boolean {
  const scopesOf = (exchange: Exchange): Scope[] => [fileOf(exchange), layout.lineOf(exchange)];
  const reusedIn = new Map<string, Set<Scope>>();
  for (const [signature, { all }] of signatures) {
    if (!standsForSeveral(signature, all)) continue;
    const groups = [...groupBy(all, ({ source }) => fileOf(source)), ...groupBy(all, ({ source }) => layout.lineOf(source))];
    reusedIn.set(
      signature,
      new Set(groups.filter(([, replies]) => standsForSeveral(signature, replies)).map(([scope]) => scope)),
    );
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
