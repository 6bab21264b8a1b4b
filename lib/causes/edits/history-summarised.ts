import { compactOnServer } from "../fixes/make-room";
import { createTurnsKind, INSIDE_LOOP } from "../kinds/cut-kinds";
import { defineEdit } from "../rule";

const TITLE = "The oldest turns were replaced by a summary";

export default defineEdit({
  title: TITLE,
  quotes: "nothing",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { turns: ["summarising"] },
  exercises: "compaction",
  kinds: [INSIDE_LOOP, createTurnsKind("replaced by a summary at the start of the history", TITLE)],
  fix: (subject) =>
    compactOnServer(
      subject,
      "If you write the summary yourself, keep no earlier turns, or strip the thinking of those that you keep.",
    ),
});
