import type { FixStep } from "../fix-steps";
import { JOIN_PIECES, REPLAY_AS_RETURNED, resendMessages } from "../fixes/shared";
import { describeMove, matchAct } from "../kinds/content-kinds";
import { createTextKinds } from "../kinds/text-kinds";
import { defineEdit, type Edit, type Remedy } from "../rule";

const TITLE = "A reply was replayed in another shape";

/**
 * Restores the missing block as a single space. The API refuses an empty text block, and does not count whitespace as an edit.
 */
function insertSpace({ changes }: Edit): Remedy {
  const advice =
    "Keep a text block between the two thinking blocks. The API refuses an empty one too; a single space has been reported to pass.";
  return {
    advice,
    steps: changes
      .flatMap(({ act, path }): FixStep[] =>
        act === "blank_left_out" ? [{ do: "insert", path, block: { type: "text", text: " " } }] : [],
      )
      // Last first, so that an insertion does not shift the paths of the others.
      .reverse(),
  };
}

export default defineEdit({
  title: TITLE,
  quotes: "passage",
  arisesIn: "reply",
  retestNeeds: ["logged_replies"],
  recipes: { reserialised: ["jsonb"], thinking_moved: ["reply-order"] },
  kinds: [
    {
      id: "thinking_split",
      is: ({ change }) => change.act === "thinking_split",
      label: "One thinking block was replayed as several",
      fix: resendMessages(JOIN_PIECES),
    },
    {
      id: "thinking_twice",
      is: ({ change }) => change.act === "thinking_twice",
      label: "A thinking block was replayed twice",
      fix: resendMessages(
        `${REPLAY_AS_RETURNED} Look for code that adds a block both from the stream and from the final message.`,
      ),
    },
    {
      id: "thinking_moved",
      is: matchAct("thinking_moved"),
      label: "A thinking block was moved",
      say: (edit) => `A thinking block was moved ${describeMove(edit)}`,
      fix: resendMessages(`${REPLAY_AS_RETURNED} Do not gather the thinking at the start of a turn.`),
    },
    {
      id: "blank_left_out",
      is: ({ change }) => change.act === "blank_left_out",
      label: "The empty text block between two thinking blocks was left out",
      fix: insertSpace,
    },
    ...createTextKinds("a replayed reply", {
      narrowPlace: ({ changes }) =>
        changes.every(({ path }) => /^messages\.\d+\.content\.\d+\.input\b/.test(path))
          ? "the input of a replayed tool call"
          : null,
    }),
  ],
  fix: resendMessages(`${REPLAY_AS_RETURNED} Keep unknown types and fields, and fill in a tool's defaults on a copy.`),
});
