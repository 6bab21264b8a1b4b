import { clearOnServer } from "../fixes";
import { defineEdit } from "../rule";
import { STORE_AS_SENT, textKinds } from "../text-kinds";

export default defineEdit({
  title: "An old tool result changed",
  quotes: "passage",
  exercises: "compaction",
  kinds: textKinds("an old tool result", {
    accidentFix: STORE_AS_SENT,
    labels: { removed: "An old tool result was removed", cleared: "An old tool result was cleared" },
  }),
  fix: clearOnServer("Shorten a result before it is first sent, never after. To clear old results later, let the server do it."),
});
