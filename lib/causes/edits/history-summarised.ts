import { turnsWere } from "../cut-kind";
import { compactOnServer } from "../fixes";
import { defineEdit } from "../rule";

const TITLE = "The oldest turns were replaced by a summary";

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  exercises: "compaction",
  kinds: [turnsWere("replaced by a summary at the start of the history", TITLE)],
  fix: compactOnServer(
    "Let the API write the summary, which keeps the thinking of later turns valid. With your own summary, keep no earlier turns, or strip their thinking.",
  ),
});
