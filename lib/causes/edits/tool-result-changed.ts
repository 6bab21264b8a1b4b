import { clearOnServer } from "../fixes/make-room";
import { resendMessages } from "../fixes/shared";
import { createNotStoredKind } from "../kinds/content-kinds";
import { createTextKinds } from "../kinds/text-kinds";
import { defineEdit, type Edit, type Remedy } from "../rule";

const fixShortened = (edit: Edit): Remedy =>
  clearOnServer(edit, "Shorten a result before it is first sent, never after. To clear old results later, let the server do it.");

const fixRemoved = (edit: Edit): Remedy =>
  clearOnServer(edit, "Keep every result, as each tool call needs one. To clear old results, let the server do it.");

export default defineEdit({
  title: "An old tool result changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { cleared: ["pruning"], shortened: ["pruning"], not_stored: ["reminders"], reserialised: ["jsonb"] },
  exercises: "compaction",
  kinds: [
    createNotStoredKind("Context that was sent with a tool result, but not stored, went missing"),
    ...createTextKinds("an old tool result", {
      fixes: { size: fixShortened, removal: fixRemoved },
      labels: { removed: "An old tool result was removed", cleared: "An old tool result was cleared" },
    }),
  ],
  fix: resendMessages(
    "Store a result as it was first sent, and send that copy. Newer output belongs in the result of a new call, and old results can be cleared by the server (`clear_tool_uses_20250919`).",
  ),
});
