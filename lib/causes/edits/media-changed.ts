import type { ChangedContent } from "@/lib/analysis/diff/change";
import { excerpt } from "@/lib/base/words";
import { mediaIn } from "@/lib/log/content-text";
import { asSentBefore, clearOnServer, keepEdit } from "../fixes/shared";
import { defineEdit, type Edit, type Remedy } from "../rule";

const OTHER_SOURCE = "An image or document changed its kind of source";

const sourcesIn = (side: ChangedContent[]): string[] => side.flatMap(({ read }) => mediaIn(read())).map(({ source }) => source);
const sourceOf = (side: ChangedContent[]): string => sourcesIn(side)[0] ?? "";

function keepOrClear(edit: Edit): Remedy {
  if (edit.changes.every(({ before }) => before[0]?.type === "tool_result"))
    return clearOnServer(edit, "Keep sending old images, and let the server clear old tool results with the images in them.");
  return keepEdit(
    edit,
    "An eviction stays, and all thinking after it must go. To keep that thinking, go on sending old media, by `file_id` where the platform has the Files API, or return it from a tool, whose results `clear_tool_uses_20250919` can clear.",
  );
}

export default defineEdit({
  title: "An image or document changed",
  quotes: "nothing",
  arisesIn: "request",
  retestNeeds: [],
  recipes: {},
  kinds: [
    {
      id: "removed",
      makesRoom: "clears_content",
      is: ({ change }) => sourcesIn(change.after).length < sourcesIn(change.before).length,
      label: "An old image or document was evicted",
      fix: keepOrClear,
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
  fix: asSentBefore(
    "Resize or re-encode media before it is first sent, then send the same bytes from the same kind of source every time: stable base64, or a `file_id` where the platform has the Files API.",
  ),
});
