import { KEEP_DELIBERATE_REMOVAL, keepEdit } from "../fixes/shared";
import { createTurnsKind, INSIDE_LOOP, PRUNED } from "../kinds/cut-kinds";
import { defineEdit } from "../rule";

const TITLE = "Turns were removed from the middle of the history";

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { tool_calls_pruned: ["pruning"], turns: ["trimming"] },
  exercises: "compaction",
  kinds: [INSIDE_LOOP, PRUNED, createTurnsKind("removed from the middle of the history", TITLE)],
  fix: (subject) =>
    keepEdit(
      subject,
      `${KEEP_DELIBERATE_REMOVAL} To keep that thinking instead, keep the turns and append an instruction to disregard them, or let context editing (\`clear_tool_uses_20250919\`) clear old tool calls.`,
    ),
});
