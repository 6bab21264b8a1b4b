import { replayAsReturned } from "../fixes";
import { defineEdit } from "../rule";
import { textKinds } from "../text-kinds";

const TITLE = "A reply was replayed in another shape";

export default defineEdit({
  title: TITLE,
  quotes: "passage",
  kinds: textKinds("a replayed reply", { labels: { reworded: TITLE } }),
  fix: ({ changes }) =>
    replayAsReturned(
      "Replay each reply's `content` array as it was returned: every block, in order, unknown types and fields included.",
      changes,
    ),
});
