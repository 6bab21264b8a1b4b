import type { JudgedBlock } from "@/lib/analysis/judge/verdicts";
import type { AssistantTurn } from "@/lib/analysis/read/history";
import { defineCheck } from "../rule";

function isEdited({ placed, block }: JudgedBlock): boolean {
  const [now, then] = [placed.thinking, block.origin.thinking];
  return now.signature === then.signature && now.text !== null && then.text !== null && now.text !== then.text;
}

export default defineCheck({
  title: "Thinking text was edited",
  severity: "note",
  follow() {
    const checked = new Set<AssistantTurn>();
    return ({ judgement }) => {
      let edited: JudgedBlock | undefined;
      for (let turn = judgement.last; turn && !checked.has(turn.turn); turn = turn.previous) {
        checked.add(turn.turn);
        edited ??= turn.blocks.find(isEdited);
      }
      return edited && { path: `${edited.placed.path}.thinking` };
    };
  },
  effect: "Its signature is intact. The documentation says that this is refused, though live requests have passed.",
  fix: null,
});
