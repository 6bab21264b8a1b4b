import type { ChangedContent } from "@/lib/analysis/diff/change";
import { toExcerpt } from "@/lib/base/words";
import { describeMedia } from "@/lib/log/content-text";
import { clearOnServer } from "../fixes/make-room";
import { keepEdit, resendMessages } from "../fixes/shared";
import { defineEdit, type Edit, type Remedy } from "../rule";

const OTHER_SOURCE = "An image or document changed its kind of source";

/** The source type of each image or document, such as "base64" or "url". */
const listSourceTypes = (contents: ChangedContent[]): string[] =>
  contents.flatMap(({ read }) => describeMedia(read())).map(({ source }) => source);
const readSourceType = (contents: ChangedContent[]): string => listSourceTypes(contents)[0] ?? "";

function fixRemovedMedia(edit: Edit): Remedy {
  if (edit.changes.every(({ before }) => before[0]?.type === "tool_result"))
    return clearOnServer(edit, "Keep sending old images, and let the server clear old tool results with the images in them.");
  return keepEdit(
    edit,
    "If you remove old media, remove all thinking after it too. To keep that thinking, go on sending old media, by `file_id` where the platform has the Files API, or return it from a tool, whose results `clear_tool_uses_20250919` can clear.",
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
      is: ({ change }) => listSourceTypes(change.after).length < listSourceTypes(change.before).length,
      label: "An old image or document was removed",
      fix: fixRemovedMedia,
    },
    {
      id: "source",
      is: ({ change }) => readSourceType(change.before) !== readSourceType(change.after),
      label: OTHER_SOURCE,
      say: ({ change }) =>
        `${OTHER_SOURCE} from ${toExcerpt(readSourceType(change.before), 20)} to ${toExcerpt(readSourceType(change.after), 20)}`,
    },
    { id: "replaced", is: () => true, label: "An image or document was re-encoded or replaced" },
  ],
  fix: resendMessages(
    "Resize or re-encode media before it is first sent, then send the same bytes from the same kind of source every time: stable base64, or a `file_id` where the platform has the Files API.",
  ),
});
