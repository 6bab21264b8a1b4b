import { type JudgedTurn, turnsOf } from "@/lib/analysis/judge/judgement";
import { areAdjacent } from "@/lib/analysis/read/history";
import { asSentBefore } from "../fixes/shared";
import type { Kind, Subject } from "../rule";

/** The kinds that both ways of leaving out thinking share: a gap in the chain, and stripping. */

function splitsRun({ stripped, blocks }: JudgedTurn): boolean {
  return stripped.some((gone) =>
    blocks.some(({ block }) => block.reply === gone.reply && areAdjacent(gone.origin, block.origin)),
  );
}

export const ADJACENT_SPLIT: Kind<Subject<null>> = {
  id: "adjacent_split",
  absorbs: [""],
  is: ({ request }) => turnsOf(request.judgement, "troubled").some(splitsRun),
  label: "One of two adjacent thinking blocks was left out",
  fix: asSentBefore(
    "Thinking blocks with nothing between them are checked together: send all of them or none. One with empty text is complete, as its signature carries the reasoning.",
  ),
};

export const REDACTED_LEFT_OUT: Kind<Subject<null>> = {
  id: "redacted_left_out",
  is({ request }) {
    const gone = turnsOf(request.judgement, "troubled").flatMap(({ stripped }) => stripped);
    return gone.length > 0 && gone.every(({ origin }) => origin.thinking.redacted);
  },
  label: "A `redacted_thinking` block was left out",
  fix: asSentBefore(
    "Send `redacted_thinking` blocks back too, with their `data`, in their place. Look for code that keeps only the types of block that it knows.",
  ),
};
