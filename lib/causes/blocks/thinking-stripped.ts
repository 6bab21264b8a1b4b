import { resendMessages } from "../fixes/shared";
import { ADJACENT_SPLIT, REDACTED_LEFT_OUT } from "../kinds/left-out-kinds";
import { defineCause } from "../rule";

export default defineCause<null>({
  title: "Replies were replayed without their thinking",
  severity: "loss",
  arisesIn: "reply",
  cacheLoss: "from_edit",
  blocksLostBy: "client",
  retestNeeds: ["logged_replies"],
  recipes: { "": ["reasoning"] },
  quotes: "nothing",
  kinds: [
    {
      id: "as_text",
      absorbs: ["", "after_400"],
      is: ({ changes }) => changes[0]?.act === "thinking_as_text",
      label: "Thinking was replayed as text",
      fix: resendMessages(
        "Send thinking back as the blocks that it came in, with their signatures. The visible text is only a summary, so copying it into a text block loses the reasoning.",
      ),
    },
    {
      id: "reply_emptied",
      absorbs: [""],
      follows: ["", "after_400"],
      is: ({ changes }) => changes[0]?.act === "reply_emptied",
      label: "A reply that held only thinking was emptied by stripping",
      fix: resendMessages(
        "Send every reply back with its thinking. A reply that holds nothing else must stay too, or the messages around it no longer fit together.",
      ),
    },
    {
      id: "after_400",
      absorbs: [""],
      is: ({ request: { repeats, judgement } }) => repeats?.refused === true && !judgement.last?.replayed,
      label: "A retry stripped all thinking after a 400",
      fix: { advice: "Stripping hides the 400 and loses all reasoning. Fix the edit that caused the 400." },
    },
    REDACTED_LEFT_OUT,
    ADJACENT_SPLIT,
  ],
  shownAs: "removed",
  fix: resendMessages("Send every thinking block back, those with empty text too: the signature carries the reasoning."),
});
