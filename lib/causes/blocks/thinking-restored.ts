import { resendMessages } from "../fixes/shared";
import { defineCause } from "../rule";

export default defineCause<null>({
  title: "A removed thinking block came back",
  severity: "break",
  arisesIn: "request",
  cacheLoss: "from_edit",
  blocksLostBy: "api",
  retestNeeds: [],
  recipes: {},
  shownAs: "added",
  fix: resendMessages(
    "Once a block has been left out, keep it out: later blocks were produced without it. Store the history as you sent it.",
  ),
});
