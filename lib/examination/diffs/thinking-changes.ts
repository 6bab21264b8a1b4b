import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { asSent, misplacedThinking, type ThinkingInTurn, textEdit } from "@/lib/analysis/diff/thinking-diff";
import { blocksIn, turnsOf } from "@/lib/analysis/judge/judgement";
import type { Block } from "@/lib/analysis/link/reply";
import type { AssistantTurn } from "@/lib/analysis/read/history";
import type { Cause } from "@/lib/causes/causes";
import { blockPath } from "@/lib/model/blocks";

/** How two requests differ in their thinking blocks, which are no content and so escape a comparison of histories. */

/** A block that one side lacks, or has under another signature. */
export interface BlockChange {
  cause: Cause;
  kind: "changed" | "added" | "removed";
  label: string;
  path: string;
  before: ChangedContent[];
  after: ChangedContent[];
}

function sentBy({ judgement }: AnalysedRequest): Map<Block, ThinkingInTurn> {
  return new Map(blocksIn(judgement).map(({ block, turn, placed }) => [block, { turn, placed }]));
}

/** The blocks that it leaves out of replies which it does send, each with the place that it would have. */
function leftOutBy({ judgement }: AnalysedRequest): Map<Block, string> {
  return new Map(
    turnsOf(judgement).flatMap(({ turn, stripped }) =>
      stripped.map((block) => [block, blockPath(turn.from.length, block.origin.thinking.contentIndex)] as const),
    ),
  );
}

export function thinkingChanges(from: AnalysedRequest, to: AnalysedRequest): { blocks: BlockChange[]; edits: Change[] } {
  const [earlier, later, wasLeftOut] = [sentBy(from), sentBy(to), leftOutBy(from)];
  for (const block of from.reply?.blocks ?? []) earlier.set(block, { turn: block.reply.turn, placed: block.origin });
  const blocks: BlockChange[] = [];
  const edits: Change[] = [];
  const compared = new Set<AssistantTurn>();

  for (const [block, path] of leftOutBy(to)) {
    const then = earlier.get(block);
    if (!then || later.has(block)) continue;
    const label = "A thinking block was left out";
    blocks.push({ cause: "thinking_stripped", kind: "removed", label, path, before: [asSent(then)], after: [] });
  }
  for (const [block, now] of later) {
    const [then, { path, thinking }] = [earlier.get(block), now.placed];
    if (!then) {
      const label = "A thinking block was put back";
      if (wasLeftOut.has(block))
        blocks.push({ cause: "thinking_restored", kind: "added", label, path, before: [], after: [asSent(now)] });
      continue;
    }
    if (then.placed.thinking.signature !== thinking.signature) {
      const label = "A signature differs";
      blocks.push({ cause: "signature_damaged", kind: "changed", label, path, before: [asSent(then)], after: [asSent(now)] });
    }
    const reworded = textEdit(then, now);
    if (reworded) edits.push(reworded);
    if (then.turn !== now.turn && !compared.has(now.turn)) edits.push(...misplacedThinking(then.turn, now.turn));
    compared.add(now.turn);
  }
  return { blocks, edits };
}
