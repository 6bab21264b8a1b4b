import { keepEdit } from "../fixes/shared";
import { INSIDE_LOOP, PRUNED, turnsWere } from "../kinds/cut-kinds";
import { defineEdit } from "../rule";

const TITLE = "Turns were removed from the middle";

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { tool_calls_pruned: ["pruning"], turns: ["trimming"] },
  exercises: "compaction",
  kinds: [INSIDE_LOOP, PRUNED, turnsWere("removed from the middle of the history", TITLE)],
  fix: (subject) =>
    keepEdit(
      subject,
      "A deliberate removal stays, and all thinking after it must go. To keep that thinking, keep the turns and append an instruction to disregard them, or let context editing (`clear_tool_uses_20250919`) clear old tool calls.",
    ),
});
