import { turnsWere } from "../cut-kind";
import { compactOnServer } from "../fixes";
import { defineEdit } from "../rule";

const TITLE = "The oldest turns were cut";

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  exercises: "compaction",
  kinds: [turnsWere("cut from the start of the history", TITLE)],
  fix: compactOnServer(
    "Let the server compact or clear old context. If you must cut turns yourself, strip the thinking from all the turns that you keep.",
  ),
});
