import type { ChangedContent } from "@/lib/analysis/diff/change";
import { mediaIn } from "@/lib/model/content-text";
import { excerpt } from "@/lib/model/words";
import { defineEdit } from "../rule";

const OTHER_SOURCE = "An image or document changed its kind of source";

const sourcesIn = (side: ChangedContent[]): string[] => side.flatMap(({ read }) => mediaIn(read())).map(({ source }) => source);
const sourceOf = (side: ChangedContent[]): string => sourcesIn(side)[0] ?? "";

export default defineEdit({
  title: "An image or document changed",
  quotes: "nothing",
  kinds: [
    {
      id: "removed",
      is: ({ change }) => sourcesIn(change.after).length < sourcesIn(change.before).length,
      label: "An image or document was removed",
    },
    {
      id: "source",
      is: ({ change }) => sourceOf(change.before) !== sourceOf(change.after),
      label: OTHER_SOURCE,
      say: ({ change }) =>
        `${OTHER_SOURCE} from ${excerpt(sourceOf(change.before), 20)} to ${excerpt(sourceOf(change.after), 20)}`,
    },
    { id: "replaced", is: () => true, label: "An image or document was re-encoded or replaced" },
  ],
  fix: {
    advice:
      "Resize or re-encode media before it is first sent, then send the same bytes from the same kind of source every time: stable base64, or a `file_id` where the platform has the Files API.",
  },
});
