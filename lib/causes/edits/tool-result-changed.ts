import { asSentBefore, clearOnServer } from "../fixes/shared";
import { notStoredKind } from "../kinds/content-kinds";
import { textKinds } from "../kinds/text-kinds";
import { defineEdit, type Edit, type Remedy } from "../rule";

const size = (edit: Edit): Remedy =>
  clearOnServer(edit, "Shorten a result before it is first sent, never after. To clear old results later, let the server do it.");

const removal = (edit: Edit): Remedy =>
  clearOnServer(edit, "Keep every result, as each tool call needs one. To clear old results, let the server do it.");

export default defineEdit({
  title: "An old tool result changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { cleared: ["pruning"], shortened: ["pruning"], not_stored: ["reminders"], reserialised: ["jsonb"] },
  exercises: "compaction",
  kinds: [
    notStoredKind("Context that was added to the newest tool result, and not stored with it, was gone"),
    ...textKinds("an old tool result", {
      fixes: { size, removal },
      labels: { removed: "An old tool result was removed", cleared: "An old tool result was cleared" },
    }),
  ],
  fix: asSentBefore(
    "Store a result as it was first sent, and send that copy. Newer output belongs in the result of a new call, and old results can be cleared by the server (`clear_tool_uses_20250919`).",
  ),
});
