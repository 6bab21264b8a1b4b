import { NOT_LOGGED } from "@/lib/log/masks";
import type { PlacedThinking } from "../read/history/nodes";
import type { Block, Recognised, Replay } from "./reply";

/**
 * Says which block of its replies each of a turn's thinking blocks is. A block with an unknown signature takes the place of the
 * first reply block that is missing, and so counts as damaged. If none is missing, `createStray` makes a new block for it.
 */
export function matchBlocks(
  thinking: PlacedThinking[],
  replies: Recognised[],
  createStray: (placed: PlacedThinking) => Block,
): Replay {
  const logged = replies.flatMap(({ reply }) => reply.blocks);
  const taken = new Set<Block>();
  const exactMatches = thinking.map((placed) => {
    const { signed, signature, text } = placed.thinking;
    const isAlike = ({ asProduced }: Block): boolean =>
      signed ? asProduced.thinking.signature === signature : signature === NOT_LOGGED && asProduced.thinking.text === text;
    const alike = logged.filter(isAlike);
    // Blocks with a mock's signature, or none in the log, are told apart by position. If all are taken, a block is sent twice.
    const free = alike.filter((block) => !taken.has(block));
    const block =
      free.find(({ asProduced }) => asProduced.follows?.content.hash === placed.follows?.content.hash) ??
      free[0] ??
      (signed ? alike[0] : undefined);
    if (block) taken.add(block);
    return block;
  });

  const stripped = logged.filter((block) => !taken.has(block) && !block.asProduced.thinking.declined);
  const blocks = thinking.map((placed, index) => {
    const intact = exactMatches[index];
    const original = intact || placed.thinking.declined ? undefined : stripped.shift();
    const damaged = placed.thinking.signature === "" || original?.asProduced.thinking.signed === true;
    return { placed, block: intact ?? original ?? createStray(placed), damaged, reused: false };
  });
  return { replies, blocks, stripped };
}

/** Removes each block that directly follows an identical block. The client sent that block twice, and the reply had it once. */
export function dropAdjacentCopies(thinking: PlacedThinking[]): PlacedThinking[] {
  return thinking.filter(({ thinking: block, follows }, index) => {
    const before = thinking[index - 1];
    const isCopy =
      before?.follows === follows && before.thinking.signature === block.signature && before.thinking.text === block.text;
    return !(block.signed && isCopy);
  });
}
