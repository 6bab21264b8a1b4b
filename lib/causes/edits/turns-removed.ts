import { turnsWere } from "../cut-kind";
import { clearOnServer } from "../fixes";
import { defineEdit } from "../rule";

const TITLE = "Turns were removed from the middle";

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  exercises: "compaction",
  kinds: [turnsWere("removed from the middle of the history", TITLE)],
  fix: clearOnServer("Keep the turns and append an instruction to disregard them, or let the server clear old tool calls."),
});
