import { runsCheck } from "@/lib/model/models";
import type { Block } from "../link/reply";
import type { JudgedRequest } from "./fate";
import { blocksIn, type JudgedBlock } from "./verdicts";

/** A way to keep blocks: the last one kept, and those before it. */
interface Chain {
  last: JudgedBlock;
  before: Chain | null;
  length: number;
}

/** Blocks that fail wherever they stand in the chain. */
function beyondSaving(blocks: JudgedBlock[], { report }: JudgedRequest): Set<JudgedBlock> {
  const lost = new Set<JudgedBlock>();
  let afterHiddenEdit = false;
  for (const judged of blocks) {
    const { verdict, likeness, placed } = judged;
    const named = report.blocks.get(placed.path);
    const unforeseen = named?.reason === "signature" || (named?.reason === "prefix" && verdict !== "prefix_mismatch");
    // A 400 names only the first victim. An edit that the log does not show lies before all later blocks too.
    afterHiddenEdit ||= unforeseen && named?.reason === "prefix" && named.reported === "rejected";
    const edited = verdict === "prefix_mismatch" && Object.values(likeness ?? {}).includes("differs");
    if (edited || unforeseen || afterHiddenEdit || verdict === "bad_signature") lost.add(judged);
  }
  return lost;
}

/**
 * The fewest blocks that must leave a request for all others to pass an enforced check. The first block of a chain
 * needs no predecessor, so after a gap it can be cheaper to drop the blocks before it than those after it.
 */
export function removableBlocks(request: JudgedRequest): Set<JudgedBlock> {
  const { judgement } = request;
  const blocks = blocksIn(judgement).filter(({ skipped }) => !skipped);
  const lost = beyondSaving(blocks, request);
  const endingAt = new Map<Block, Chain>();
  let longest: Chain | null = null;

  for (const [index, judged] of blocks.entries()) {
    if (lost.has(judged)) continue;
    const { origin, verdict, block } = judged;
    const producer = origin?.witnessed && !request.hypothetical ? origin.exchange.rules : judgement.rules;
    const unchecked = verdict === "model_mismatch" || !runsCheck(judgement.rules) || !runsCheck(producer);
    // Where the log does not show its predecessor, the one that it is sent with is the best guess.
    const needed = origin?.witnessed ? origin.predecessor : (origin?.predecessor ?? blocks[index - 1]?.block);
    const before: Chain | null = unchecked ? longest : ((needed && endingAt.get(needed)) ?? null);
    const chain: Chain = { last: judged, before, length: (before?.length ?? 0) + 1 };
    endingAt.set(block, chain);
    if (chain.length > (longest?.length ?? 0)) longest = chain;
  }

  const removable = new Set(blocks);
  for (let chain = longest; chain; chain = chain.before) removable.delete(chain.last);
  return removable;
}
