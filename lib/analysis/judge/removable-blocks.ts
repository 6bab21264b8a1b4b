import { hasPrefixCheck } from "@/lib/model/models";
import type { Block } from "../link/reply";
import { areAdjacent } from "../read/history/nodes";
import type { JudgedRequest } from "./fate";
import { type JudgedBlock, listJudgedBlocks } from "./judgement";

/** Why a repair must remove a block. */
export type Removal =
  | "fails"
  /** The API refused an earlier block for an edit that the log does not show, and that edit precedes this block too. */
  | "hidden_edit"
  /** The block is one of several adjacent blocks, and they cannot all stay. */
  | "adjacent"
  /** Keeping the block would leave a gap in the chain. */
  | "chain"
  /** The block follows a message that the repair itself edits. */
  | "after_repair";

/** Blocks of one turn with nothing between them. The API takes all of them or none. */
type Run = [JudgedBlock, ...JudgedBlock[]];

/** A valid chain of runs to keep, as a linked list from the last run backwards. */
interface Chain {
  run: Run;
  before: Chain | null;
  /** The number of blocks in the whole chain. */
  length: number;
}

/** What a repair does besides removing blocks. */
interface Repairs {
  /** The index of a message that the repair changes. */
  editedAt: number;
  /** The turns that the repair replaces with the logged reply, by the index of their first message. Their blocks stay. */
  restored: number[];
}

/** Blocks that fail whichever other blocks are removed. */
function findUnsavableBlocks(blocks: JudgedBlock[], { report }: JudgedRequest, editedAt: number): Map<JudgedBlock, Removal> {
  const lost = new Map<JudgedBlock, Removal>();
  let afterHiddenEdit = false;
  for (const judged of blocks) {
    const { verdict, likeness, placed } = judged;
    const entry = report.blocks.get(placed.path);
    const failsUnexpectedly = entry?.reason === "signature" || (entry?.reason === "prefix" && verdict !== "prefix_mismatch");
    const followsEdit = verdict === "prefix_mismatch" && Object.values(likeness ?? {}).includes("differs");
    if (followsEdit || failsUnexpectedly || entry?.reason === "shape" || verdict === "bad_signature") lost.set(judged, "fails");
    else if (afterHiddenEdit) lost.set(judged, "hidden_edit");
    else if (placed.messageIndex > editedAt) lost.set(judged, "after_repair");
    // A 400 names only the first failing block. An edit that the log does not show lies before all later blocks too.
    afterHiddenEdit ||= failsUnexpectedly && entry?.reason === "prefix" && entry.reported === "rejected";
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
  return [...sent].every(({ reply, asProduced }) =>
    reply.blocks.every((other) => sent.has(other) || !areAdjacent(asProduced, other.asProduced)),
  );
}

/**
 * The fewest blocks to remove from a request so that the API accepts all the others when it verifies signatures.
 *
 * The blocks that stay must form one chain, so this finds the longest chain by dynamic programming. The first block of a chain
 * needs no predecessor. If blocks 1, 3, 4 and 5 are sent and 2 is missing, removing block 1 is enough.
 */
export function findRemovableBlocks(
  request: JudgedRequest,
  { editedAt = Infinity, restored = [] }: Partial<Repairs> = {},
): Map<JudgedBlock, Removal> {
  const { judgement } = request;
  const blocks = listJudgedBlocks(judgement).filter(({ skipped, turn }) => !skipped && !restored.includes(turn.from.length));
  const lost = findUnsavableBlocks(blocks, request, editedAt);
  const sentPredecessors = new Map(blocks.map((judged, index) => [judged, blocks[index - 1]?.block]));
  /** The block that must precede this one. `any` if the API does not verify that, and null if the block must come first. */
  const getRequiredPredecessor = (judged: JudgedBlock): Block | "any" | null => {
    const { origin, verdict } = judged;
    const producerRules = origin?.isProducer && !request.hypothetical ? origin.exchange.rules : judgement.rules;
    if (verdict === "model_mismatch" || !hasPrefixCheck(judgement.rules) || !hasPrefixCheck(producerRules)) return "any";
    if (origin?.isProducer) return origin.predecessor;
    // The log does not show the block's true predecessor, so the best guess is one that it was sent with.
    return origin?.predecessor ?? sentPredecessors.get(judged) ?? null;
  };
  const isInOrder = (run: Run): boolean =>
    run.slice(1).every((judged, index) => {
      const required = getRequiredPredecessor(judged);
      return required === "any" || required === run[index]?.block;
    });

  const chainsByLastBlock = new Map<Block | undefined, Chain>();
  let longest: Chain | null = null;
  for (const run of groupAdjacentBlocks(blocks)) {
    if (run.some((judged) => lost.has(judged)) || !isWhole(run) || !isInOrder(run)) {
      for (const judged of run) if (!lost.has(judged)) lost.set(judged, "adjacent");
      continue;
    }
    const required = getRequiredPredecessor(run[0]);
    const before: Chain | null = required === "any" ? longest : (required && chainsByLastBlock.get(required)) || null;
    const chain: Chain = { run, before, length: (before?.length ?? 0) + run.length };
    chainsByLastBlock.set(run.at(-1)?.block, chain);
    if (chain.length > (longest?.length ?? 0)) longest = chain;
  }

  const removable = new Map(blocks.map((judged) => [judged, lost.get(judged) ?? "chain"]));
  for (let chain = longest; chain; chain = chain.before) for (const judged of chain.run) removable.delete(judged);
  return removable;
}
