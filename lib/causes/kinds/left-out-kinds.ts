import { type JudgedTurn, listJudgedTurns } from "@/lib/analysis/judge/judgement";
import { areAdjacent } from "@/lib/analysis/read/history/nodes";
import { resendMessages } from "../fixes/shared";
import type { Kind, Subject } from "../rule";

/** Kinds shared by the two causes that leave thinking blocks out: `thinking_gap` and `thinking_stripped`. */

/** Whether the turn replays one thinking block and omits the block right next to it. */
function splitsAdjacentBlocks({ stripped, blocks }: JudgedTurn): boolean {
  return stripped.some((omitted) =>
    blocks.some(({ block }) => block.reply === omitted.reply && areAdjacent(omitted.asProduced, block.asProduced)),
  );
}

export const ADJACENT_SPLIT: Kind<Subject<null>> = {
  id: "adjacent_split",
  absorbs: [""],
  is: ({ request }) => listJudgedTurns(request.judgement, "troubled").some(splitsAdjacentBlocks),
  label: "One of two adjacent thinking blocks was left out",
  fix: resendMessages(
    "The API verifies adjacent thinking blocks together, so send all of them or none. Send a block with empty text too, as its signature carries the reasoning.",
  ),
};

export const REDACTED_LEFT_OUT: Kind<Subject<null>> = {
  id: "redacted_left_out",
  is({ request }) {
    const omitted = listJudgedTurns(request.judgement, "troubled").flatMap(({ stripped }) => stripped);
    return omitted.length > 0 && omitted.every(({ asProduced }) => asProduced.thinking.redacted);
  },
  label: "A `redacted_thinking` block was left out",
  fix: resendMessages(
    "Send `redacted_thinking` blocks back too, with their `data`, in their place. Look for code that keeps only the types of block that it knows.",
  ),
};
