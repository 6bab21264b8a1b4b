import type { CacheFaultDetail } from "@/lib/model/cache-faults";
import type { FixStep } from "../fix-steps";
import { addMarkers, type FaultSubject, nameMarker } from "../fixes/markers";
import { createTextKinds } from "../kinds/text-kinds";
import { defineCacheFault, type Edit, type Kind, type Remedy } from "../rule";

const TEXT_KINDS = createTextKinds("the prompt");

/** A kind for a value that is made anew for each conversation. The edit of the same id recognises it. */
function defineStampKind(id: string, stamp: string): Kind<FaultSubject> {
  const editKind = TEXT_KINDS.find((kind) => kind.id === id);
  return {
    id,
    is: ({ changes, ...subject }) =>
      changes[0] !== undefined &&
      editKind?.is({ ...subject, changes, change: changes[0], detail: null, details: [] } as Edit) === true,
    label: `${stamp} varies in a prompt that many calls share`,
    say: ({ changes }) => (changes[0]?.part === "system" ? `${stamp} in the system prompt differs from call to call` : null),
  };
}

const NEW_CONVERSATIONS_ONLY =
  "Change this for new conversations only: in a running one it is an edit, which breaks its thinking.";

function moveVaryingText(subject: FaultSubject): Remedy {
  const { belongsAt, varyingLines }: CacheFaultDetail = subject.detail;
  const moves = varyingLines.map((varying): FixStep => ({ do: "move_lines", ...varying }));
  return {
    advice: `Take what varies out of the shared text. Leave it out if the model does not need it, or else send it with its label in a block of its own, after ${nameMarker(subject)} that ends the shared text. ${NEW_CONVERSATIONS_ONLY}`,
    steps: moves.length > 0 ? [...addMarkers(subject, belongsAt), ...moves] : [],
  };
}

export default defineCacheFault("cache_prefix_varies", {
  quotes: "passage",
  kinds: [
    {
      id: "tool_order",
      is: ({ changes }) => changes[0]?.path === "tools",
      label: "The order of the tools, or of keys in a schema, differs from call to call",
      fix: (subject) => ({
        advice: "Send the tools, and the keys of their schemas, in a fixed order. That harms no thinking.",
        steps: [...addMarkers(subject, subject.detail.belongsAt), { do: "sort_tools" }],
      }),
    },
    {
      id: "tools",
      is: ({ changes }) => changes[0]?.part === "tools",
      label: "The tools differ from call to call",
      fix: {
        advice: `Send every call the same tools. They come first in the prompt, so any difference loses all that follows. Keep values that vary out of their descriptions. ${NEW_CONVERSATIONS_ONLY}`,
      },
    },
    defineStampKind("date", "A date"),
    defineStampKind("clock", "A timestamp"),
    defineStampKind("id", "An id"),
    defineStampKind("counter", "A number"),
  ],
  effect: "The cache needs an exact match from the start, so no call can read the rest of the prompt, which is the same.",
  fix: moveVaryingText,
});
