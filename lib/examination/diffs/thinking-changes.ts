import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { findMisplacedThinking, findTextEdit, type ThinkingInTurn, toChangedContent } from "@/lib/analysis/diff/thinking-diff";
import { listJudgedBlocks, listJudgedTurns } from "@/lib/analysis/judge/judgement";
import type { Block } from "@/lib/analysis/link/reply";
import type { AssistantTurn } from "@/lib/analysis/read/history/nodes";
import type { Cause } from "@/lib/causes/causes";
import { formatBlockPath } from "@/lib/model/blocks";

/** Finds how two requests differ in their thinking blocks. The diff of two histories ignores thinking, so it misses these. */

/** A thinking block that one request lacks, or has with another signature. */
export interface BlockChange {
  cause: Cause;
  kind: "changed" | "added" | "removed";
  label: string;
  path: string;
  before: ChangedContent[];
  after: ChangedContent[];
}

function mapSentBlocks({ judgement }: AnalysedRequest): Map<Block, ThinkingInTurn> {
  return new Map(listJudgedBlocks(judgement).map(({ block, turn, placed }) => [block, { turn, placed }]));
}

/** Maps each block that the request strips from a replayed reply to the path that the block would have had. */
function mapStrippedBlocks({ judgement }: AnalysedRequest): Map<Block, string> {
  return new Map(
    listJudgedTurns(judgement).flatMap(({ turn, stripped }) =>
      stripped.map((block) => [block, formatBlockPath(turn.from.length, block.asProduced.thinking.contentIndex)] as const),
    ),
  );
}

/** Returns the blocks that were stripped, restored or re-signed, and the edits to blocks that both requests have. */
export function findThinkingChanges(from: AnalysedRequest, to: AnalysedRequest): { blocks: BlockChange[]; edits: Change[] } {
  const earlierBlocks = mapSentBlocks(from);
  for (const block of from.reply?.blocks ?? []) earlierBlocks.set(block, { turn: block.reply.turn, placed: block.asProduced });
  const laterBlocks = mapSentBlocks(to);
  const strippedEarlier = mapStrippedBlocks(from);
  const blocks: BlockChange[] = [];
  const edits: Change[] = [];
  const comparedTurns = new Set<AssistantTurn>();

  for (const [block, path] of mapStrippedBlocks(to)) {
    const earlier = earlierBlocks.get(block);
    if (!earlier || laterBlocks.has(block)) continue;
    const label = "A thinking block was left out";
    blocks.push({ cause: "thinking_stripped", kind: "removed", label, path, before: [toChangedContent(earlier)], after: [] });
  }
  for (const [block, later] of laterBlocks) {
    const earlier = earlierBlocks.get(block);
    const { path, thinking } = later.placed;
    if (!earlier) {
      const label = "A thinking block was put back";
      if (strippedEarlier.has(block))
        blocks.push({ cause: "thinking_restored", kind: "added", label, path, before: [], after: [toChangedContent(later)] });
      continue;
    }
    if (earlier.placed.thinking.signature !== thinking.signature) {
      const label = "A signature differs";
      blocks.push({
        cause: "signature_damaged",
        kind: "changed",
        label,
        path,
        before: [toChangedContent(earlier)],
        after: [toChangedContent(later)],
      });
    }
    const rewording = findTextEdit(earlier, later);
    if (rewording) edits.push(rewording);
    if (earlier.turn !== later.turn && !comparedTurns.has(later.turn))
      edits.push(...findMisplacedThinking(earlier.turn, later.turn));
    comparedTurns.add(later.turn);
  }
  return { blocks, edits };
}
