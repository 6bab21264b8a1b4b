import { replayAsReturned } from "../fixes";
import { defineEdit } from "../rule";
import { textKinds } from "../text-kinds";

export default defineEdit({
  title: "An old tool call's input changed",
  quotes: "passage",
  kinds: textKinds("an old tool call's input"),
  fix: ({ changes }) =>
    replayAsReturned(
      "Store each reply's `content` as it was returned and replay that. Fill in defaults or redact on a copy.",
      changes,
    ),
});
