import { runsCheck } from "@/lib/model/models";
import type { Block } from "../link/reply";
import { areAdjacent } from "../read/history";
import type { JudgedRequest } from "./fate";
import { blocksIn, type JudgedBlock } from "./judgement";

/**
 * Why a block must leave: it fails; it follows a block that the API refused for an edit that the log does not show;
 * its run of adjacent thinking cannot stay whole; it would leave a gap in the chain; or it follows the repair's own edit.
 */
export type Removal = "fails" | "hidden_edit" | "adjacent" | "chain" | "after_repair";

/** Blocks with nothing between them in a turn, which the API takes all or none. */
type Run = [JudgedBlock, ...JudgedBlock[]];

/** A way to keep blocks: the last run kept, and those before it. */
interface Chain {
  run: Run;
  before: Chain | null;
  length: number;
}

/** What a repair does besides removing blocks. */
interface Repairs {
  /** The index of a message that it changes. */
  editedAt: number;
  /** The first message of each turn that it replaces with the logged reply. Those blocks stay. */
  restored: number[];
}

/** Blocks that fail wherever they stand in the chain. */
function findUnsavableBlocks(blocks: JudgedBlock[], { report }: JudgedRequest, editedAt: number): Map<JudgedBlock, Removal> {
  const lost = new Map<JudgedBlock, Removal>();
  let afterHiddenEdit = false;
  for (const judged of blocks) {
    const { verdict, likeness, placed } = judged;
    const named = report.blocks.get(placed.path);
    const unforeseen = named?.reason === "signature" || (named?.reason === "prefix" && verdict !== "prefix_mismatch");
    const edited = verdict === "prefix_mismatch" && Object.values(likeness ?? {}).includes("differs");
    if (edited || unforeseen || named?.reason === "shape" || verdict === "bad_signature") lost.set(judged, "fails");
    else if (afterHiddenEdit) lost.set(judged, "hidden_edit");
    else if (placed.messageIndex > editedAt) lost.set(judged, "after_repair");
    // A 400 names only the first victim. An edit that the log does not show lies before all later blocks too.
    afterHiddenEdit ||= unforeseen && named?.reason === "prefix" && named.reported === "rejected";
  }
  return lost;
}

function groupAdjacentBlocks(blocks: JudgedBlock[]): Run[] {
  const runs: Run[] = [];
  for (const judged of blocks) {
    const run = runs.at(-1);
    const last = run?.at(-1);
    if (run && last?.turn === judged.turn && areAdjacent(last.placed, judged.placed)) run.push(judged);
    else runs.push([judged]);
  }
  return runs;
}

/** Whether the run has every block that stood next to one of its own in the reply. */
function isWhole(run: Run): boolean {
  const sent = new Set(run.map(({ block }) => block));
  return [...sent].every(({ reply, origin }) =>
    reply.blocks.every((other) => sent.has(other) || !areAdjacent(origin, other.origin)),
  );
}

/**
 * The fewest blocks that must leave a request for all others to pass an enforced check. The first block of a chain
 * needs no predecessor, so after a gap it can be cheaper to drop the blocks before it than those after it.
 */
export function removableBlocks(
  request: JudgedRequest,
  { editedAt = Infinity, restored = [] }: Partial<Repairs> = {},
): Map<JudgedBlock, Removal> {
  const { judgement } = request;
  const blocks = blocksIn(judgement).filter(({ skipped, turn }) => !skipped && !restored.includes(turn.from.length));
  const lost = findUnsavableBlocks(blocks, request, editedAt);
  const sentAfter = new Map(blocks.map((judged, index) => [judged, blocks[index - 1]?.block]));
  /** The block that must stand before it; `any` where nothing checks that. */
  const neededBy = (judged: JudgedBlock): Block | "any" | null => {
    const { origin, verdict } = judged;
    const producer = origin?.witnessed && !request.hypothetical ? origin.exchange.rules : judgement.rules;
    if (verdict === "model_mismatch" || !runsCheck(judgement.rules) || !runsCheck(producer)) return "any";
    // Where the log does not show its predecessor, the one that it is sent with is the best guess.
    return origin?.witnessed ? origin.predecessor : (origin?.predecessor ?? sentAfter.get(judged) ?? null);
  };
  const inOrder = (run: Run): boolean =>
    run.slice(1).every((judged, index) => ["any", run[index]?.block].includes(neededBy(judged) ?? ""));

  const endingAt = new Map<Block | undefined, Chain>();
  let longest: Chain | null = null;
  for (const run of groupAdjacentBlocks(blocks)) {
    if (run.some((judged) => lost.has(judged)) || !isWhole(run) || !inOrder(run)) {
      for (const judged of run) if (!lost.has(judged)) lost.set(judged, "adjacent");
      continue;
    }
    const needed = neededBy(run[0]);
    const before: Chain | null = needed === "any" ? longest : ((needed && endingAt.get(needed)) ?? null);
    const chain: Chain = { run, before, length: (before?.length ?? 0) + run.length };
    endingAt.set(run.at(-1)?.block, chain);
    if (chain.length > (longest?.length ?? 0)) longest = chain;
  }

  const removable = new Map(blocks.map((judged) => [judged, lost.get(judged) ?? "chain"]));
  for (let chain = longest; chain; chain = chain.before) for (const judged of chain.run) removable.delete(judged);
  return removable;
}
