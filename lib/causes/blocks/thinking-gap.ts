import { resendMessages } from "../fixes/shared";
import { ADJACENT_SPLIT, REDACTED_LEFT_OUT } from "../kinds/left-out-kinds";
import { defineCause } from "../rule";

export default defineCause<null>({
  title: "A thinking block is missing from the middle of the history",
  severity: "break",
  arisesIn: "reply",
  cacheLoss: "from_edit",
  blocksLostBy: "api",
  retestNeeds: [],
  recipes: { "": ["reasoning"] },
  kinds: [REDACTED_LEFT_OUT, ADJACENT_SPLIT],
  shownAs: "removed",
  fix: resendMessages(
    "Send every thinking block back, as each depends on the one before it. If you must remove some, take them from the start or the end of the history, or remove them all.",
  ),
});
