import { NOT_LOGGED } from "@/lib/log/masks";
import type { PlacedThinking } from "../read/history";
import type { Block, Recognised, Replay } from "./reply";

/** Tells which block of its replies each of a turn's thinking blocks is. `stray` makes one for a block that is none of them. */
export function matchBlocks(thinking: PlacedThinking[], replies: Recognised[], stray: (placed: PlacedThinking) => Block): Replay {
  const logged = replies.flatMap(({ reply }) => reply.blocks);
  const taken = new Set<Block>();
  const known = thinking.map((placed) => {
    const { signed, signature, text } = placed.thinking;
    const isAlike = ({ origin }: Block): boolean =>
      signed ? origin.thinking.signature === signature : signature === NOT_LOGGED && origin.thinking.text === text;
    const bearing = logged.filter(isAlike);
    // Blocks with a stub's signature, or none in the log, are told apart by their place. If all are taken, one is sent twice.
    const free = bearing.filter((block) => !taken.has(block));
    const block =
      free.find(({ origin }) => origin.follows?.content.hash === placed.follows?.content.hash) ??
      free[0] ??
      (signed ? bearing[0] : undefined);
    if (block) taken.add(block);
    return block;
  });

  const stripped = logged.filter((block) => !taken.has(block) && !block.origin.thinking.declined);
  const blocks = thinking.map((placed, index) => {
    const intact = known[index];
    const original = intact || placed.thinking.declined ? undefined : stripped.shift();
    const damaged = placed.thinking.signature === "" || original?.origin.thinking.signed === true;
    return { placed, block: intact ?? original ?? stray(placed), damaged, reused: false };
  });
  return { replies, blocks, stripped };
}

/** A block that follows its own copy was sent twice, and is no second block. */
export function dropAdjacentCopies(thinking: PlacedThinking[]): PlacedThinking[] {
  return thinking.filter(({ thinking: block, follows }, index) => {
    const before = thinking[index - 1];
    const isCopy =
      before?.follows === follows && before.thinking.signature === block.signature && before.thinking.text === block.text;
    return !(block.signed && isCopy);
  });
}
