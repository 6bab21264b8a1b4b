import type { FixStep } from "../fix-steps";
import { asSentBefore, JOIN_PIECES, REPLAY_AS_RETURNED } from "../fixes/shared";
import { didOnly, fromTo } from "../kinds/content-kinds";
import { textKinds } from "../kinds/text-kinds";
import { defineEdit, type Edit, type Remedy } from "../rule";

const TITLE = "A reply was replayed in another shape";

/** An empty text block is refused too, and a blank one is no edit. */
function withSpace({ changes }: Edit): Remedy {
  const advice =
    "Keep a text block between the two thinking blocks. The API refuses an empty one too; a single space has been reported to pass.";
  return {
    advice,
    steps: changes
      .flatMap(({ act, path }): FixStep[] =>
        act === "blank_left_out" ? [{ do: "insert", path, block: { type: "text", text: " " } }] : [],
      )
      .reverse(),
  };
}

export default defineEdit({
  title: TITLE,
  quotes: "passage",
  arisesIn: "reply",
  retestNeeds: ["logged_replies"],
  recipes: { reserialised: ["jsonb"] },
  kinds: [
    {
      id: "thinking_split",
      is: ({ change }) => change.act === "thinking_split",
      label: "One thinking block was replayed as several",
      fix: asSentBefore(JOIN_PIECES),
    },
    {
      id: "thinking_twice",
      is: ({ change }) => change.act === "thinking_twice",
      label: "A thinking block was replayed twice",
      fix: asSentBefore(`${REPLAY_AS_RETURNED} Look for code that adds a block both from the stream and from the final message.`),
    },
    {
      id: "thinking_moved",
      is: didOnly("thinking_moved"),
      label: "A thinking block was moved",
      say: (edit) => `A thinking block was moved ${fromTo(edit)}`,
      fix: asSentBefore(`${REPLAY_AS_RETURNED} Do not gather the thinking at the start of a turn.`),
    },
    {
      id: "blank_left_out",
      is: ({ change }) => change.act === "blank_left_out",
      label: "The empty text block between two thinking blocks was left out",
      fix: withSpace,
    },
    ...textKinds("a replayed reply", {
      closer: ({ changes }) =>
        changes.every(({ path }) => /^messages\.\d+\.content\.\d+\.input\b/.test(path))
          ? "the input of a replayed tool call"
          : null,
    }),
  ],
  fix: asSentBefore(`${REPLAY_AS_RETURNED} Keep unknown types and fields, and fill in a tool's defaults on a copy.`),
});
